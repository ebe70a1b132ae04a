// A private key in test data is the one kind of secret that may be pushed, and that a person can approve.
import { keyLines } from "../../secrets/private-keys.js";
import type { Change, Hunk } from "../change/change.js";
import { lineFeedsIn } from "../change/patch.js";
import { isTestData } from "../change/roles.js";
import { groupBy } from "../collections.js";
import type { Suspicion } from "../findings/suspicion.js";
import type { FileSecret } from "./added.js";

export const TEST_KEY = "private_key";

const MOST_LINES_NAMED = 5;

export interface TestKey {
  path: string;
  line: number;
  value: string;
}

/** A key that the change also puts outside test data is in real use, wherever else it is. */
export function separateTestKeys(secrets: FileSecret[]): { keys: TestKey[]; refused: FileSecret[] } {
  const mayBeApproved = ({ mayBeThrowaway, file }: FileSecret): boolean =>
    mayBeThrowaway && isTestData(file.path);
  const inUse = new Set(
    secrets.filter((secret) => !mayBeApproved(secret)).flatMap(({ value }) => keyLines(value)),
  );
  const [keys, refused]: [TestKey[], FileSecret[]] = [[], []];
  for (const secret of secrets) {
    const { file, line, value } = secret;
    if (line !== null && mayBeApproved(secret) && !keyLines(value).some((each) => inUse.has(each)))
      keys.push({ path: file.path, line, value });
    else refused.push(secret);
  }
  return { keys, refused };
}

/** One suspicion for each file. Its hunks hold the keys themselves, so an approval covers no other key. */
export function testKeySuspicions({ files }: Change, keys: TestKey[]): Suspicion[] {
  const byPath = groupBy(keys, ({ path }) => path);
  return files.flatMap((file) => {
    const own = byPath.get(file.path);
    if (!own) return [];
    const lines = [...new Set(own.map(({ line }) => line))];
    const places = lines.slice(0, MOST_LINES_NAMED).map((line) => `${file.path}:${line}`);
    const summary =
      `${lines.length === 1 ? "A private key is" : `${lines.length} private keys are`} added to test data, at ${places.join(", ")}. ` +
      "Whoever can read the repository can use such a key, so it must be a throwaway that nothing trusts.";
    const hunks = file.hunks.filter((hunk) => own.some((key) => touches(hunk, key)));
    return [{ kind: TEST_KEY, needsPerson: true, summary, places: [{ file, hunks }] }];
  });
}

function touches({ added }: Hunk, { line, value }: TestKey): boolean {
  const [first, last] = [added[0], added.at(-1)];
  return !!first && !!last && last.number >= line && first.number <= line + lineFeedsIn(value);
}

/** Passes a diff through `redact` in whole lines, so that no line of a key is cut in two. */
export async function* redactedByLine(
  diff: AsyncIterable<Buffer>,
  redact: (text: string) => string,
): AsyncGenerator<Buffer> {
  let rest = "";
  for await (const chunk of diff) {
    // One character for each byte, so that a file in any encoding comes out as it went in.
    const text = chunk.toString("latin1");
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) yield Buffer.from(redact(rest + text.slice(0, end)), "latin1");
    rest = end > 0 ? text.slice(end) : rest + text;
  }
  yield Buffer.from(redact(rest), "latin1");
}
