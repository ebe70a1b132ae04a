import type { Change } from "../change/change.js";
import { findAddedSecrets } from "../secrets/find.js";
import type { TestKey } from "../secrets/test-keys.js";
import { windowsOfFiles } from "../secrets/windows.js";

// The service's own merges label their markers with commit ids, which no fixture or document is likely to.
const OUR_CONFLICT_MARKER = /^(?:<{7}|>{7}) [0-9a-f]{40}/m;
const MOST_GAPS = 50;

export interface Refusals {
  /** Gaps that can be read off the diff. Any of them fails the audit before anything is run. */
  refusals: string[];
  /** Private keys in test data, which a person may approve. */
  keys: TestKey[];
}

export async function refusalsOf(change: Change, knownSecrets: string[]): Promise<Refusals> {
  if (change.files.length === 0)
    return { refusals: ["The change is empty: no file differs from the base branch."], keys: [] };
  const conflicted = new Set(
    change.files.filter(({ hunks }) =>
      hunks.some(({ added }) => added.some(({ text }) => OUR_CONFLICT_MARKER.test(text))),
    ),
  );
  const opaque = change.files.filter((file) => file.opaque);
  for await (const { file, text } of windowsOfFiles(change.repo, opaque))
    if (OUR_CONFLICT_MARKER.test(text)) conflicted.add(file);
  const { refused, keys } = await findAddedSecrets(change, knownSecrets);
  const gaps = [
    ...[...conflicted].map(
      ({ path }) => `${path} still holds conflict markers. Resolve the conflict and remove them.`,
    ),
    ...refused.map(({ path, line, what }) =>
      line === null
        ? `${path} has a secret in its name (${what}). Rename or remove it.`
        : `${path}:${line} adds a secret (${what}). Take it out, with any marker left in its place: read the value ` +
          "from the environment, or use an obvious dummy in a test. A private key made just for tests belongs in test data alone.",
    ),
  ];
  const rest = gaps.length > MOST_GAPS ? [`There are ${gaps.length - MOST_GAPS} more such places.`] : [];
  return { refusals: [...gaps.slice(0, MOST_GAPS), ...rest], keys };
}
