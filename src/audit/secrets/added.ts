import { isKey, keyLines } from "../../secrets/private-keys.js";
import { createScan, type Scan } from "../../secrets/scan.js";
import type { Secret } from "../../secrets/secret.js";
import type { Change, ChangedFile } from "../change/change.js";
import { lineFeedsIn } from "../change/patch.js";
import { chunksOfFile, type FileWindow, windowsOf } from "./windows.js";

/** A secret may be recognised by the words before it, so a window also reports those just past its end. */
const LEAD = 1000;

export interface FileSecret extends Omit<Secret, "at"> {
  file: ChangedFile;
  /** Null for a secret in the file's name. */
  line: number | null;
}

export function secretsIn({ file, firstLine, text, end }: FileWindow, scan: Scan): FileSecret[] {
  let [line, counted] = [firstLine, 0];
  return scan(text)
    .filter(({ at }) => at < end + LEAD)
    .toSorted((a, b) => a.at - b.at)
    .map(({ at, value, ...kind }) => {
      line += lineFeedsIn(text.slice(counted, at));
      counted = at;
      // A copy, since a slice would keep its whole window in memory.
      return { value: structuredClone(value), ...kind, file, line };
    });
}

export function secretsInNames({ files }: Change, scan: Scan): FileSecret[] {
  return files
    .filter(({ status }) => status === "added")
    .flatMap((file) =>
      scan(file.path).map(({ value, what }) => ({ value, what, mayBeThrowaway: false, file, line: null })),
    );
}

/** For a file that git does not hold. */
export async function holdsSecret(path: string, known: string[]): Promise<boolean> {
  const scan = createScan(known);
  for await (const { text } of windowsOf(chunksOfFile(path))) if (scan(text).length > 0) return true;
  return false;
}

/** Leaves out the secrets that the change's base holds, in whichever file or name. */
export async function notOnBase(change: Change, secrets: FileSecret[]): Promise<FileSecret[]> {
  if (secrets.length === 0) return [];
  const values = new Set(secrets.map(({ value }) => value));
  let notFound = [...values].map((value) => ({ value, parts: partsOf(value) }));
  const dropFound = (text: string): void => {
    notFound = notFound.filter(({ parts }) => !parts.every((part) => text.includes(part)));
  };
  // The search skips binary files, and what it is given must be UTF-8.
  const unsearched = [
    ...secrets.map(({ file }) => file),
    ...change.files.filter(({ status, opaque }) => opaque && status !== "added"),
  ].map(({ path }) => path);
  const needles = notFound.flatMap(({ parts }) => parts.slice(0, 1));
  const paths = new Set([...unsearched, ...(await change.search("base", needles))]);
  dropFound((await change.paths("base")).join("\0"));
  for await (const { text } of windowsOf(change.chunks("base", [...paths]))) {
    dropFound(text);
    if (notFound.length === 0) break;
  }
  const added = new Set(notFound.map(({ value }) => value));
  return secrets.filter(({ value }) => added.has(value));
}

function partsOf(value: string): string[] {
  const lines = isKey(value) ? keyLines(value) : [];
  return lines.length > 0 ? lines : value.split(/\r?\n/);
}
