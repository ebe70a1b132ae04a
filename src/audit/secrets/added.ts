import type { Change, ChangedFile } from "../change.js";
import { lineFeedsIn } from "../patch.js";
import { chunksOfFile, type Passage, passagesOf } from "./passages.js";
import { isKey, keyLines } from "../../secrets/private-keys.js";
import { createScan, type Scan } from "../../secrets/scan.js";
import type { Secret } from "../../secrets/secret.js";

/** A secret that only a later file of the base holds counts as added. */
const MOST_BASE_FILES_READ = 300;

/** A value may be known by the words before it, which the next passage then lacks. */
const LEAD = 1000;

export interface FileSecret extends Omit<Secret, "at"> {
  file: ChangedFile;
  line: number;
}

export function secretsIn(
  { file, firstLine, text, end }: Passage & { file: ChangedFile },
  scan: Scan,
): FileSecret[] {
  let [line, counted] = [firstLine, 0];
  return scan(text)
    .filter(({ at }) => at < end + LEAD)
    .toSorted((a, b) => a.at - b.at)
    .map(({ at, value, ...kind }) => {
      line += lineFeedsIn(text.slice(counted, at));
      counted = at;
      // A copy, since a slice would keep its whole passage in memory.
      return { value: structuredClone(value), ...kind, file, line };
    });
}

/** For a file that git does not hold. */
export async function holdsSecret(path: string, known: string[]): Promise<boolean> {
  const scan = createScan(known);
  for await (const { text } of passagesOf(chunksOfFile(path))) if (scan(text).length > 0) return true;
  return false;
}

/** Leaves out the secrets that the change's base holds, in whichever file. */
export async function notOnBase(change: Change, secrets: FileSecret[]): Promise<FileSecret[]> {
  if (secrets.length === 0) return [];
  const needles = secrets.flatMap(({ value }) => partsOf(value).slice(0, 1));
  // The search passes over binary files.
  const opaque = [
    ...secrets.map(({ file }) => file),
    ...change.files.filter(({ status }) => status !== "added"),
  ]
    .filter((file) => file.opaque)
    .map(({ path }) => path);
  const paths = [...new Set([...(await change.search("base", needles)), ...opaque])];
  let remaining = secrets;
  for await (const { text } of passagesOf(change.chunks("base", paths.slice(0, MOST_BASE_FILES_READ)))) {
    remaining = remaining.filter(({ value }) => !partsOf(value).every((part) => text.includes(part)));
    if (remaining.length === 0) break;
  }
  return remaining;
}

function partsOf(value: string): string[] {
  const lines = isKey(value) ? keyLines(value) : [];
  return lines.length > 0 ? lines : value.split(/\r?\n/);
}
