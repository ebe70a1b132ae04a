import { createReadStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { statOf } from "../sandbox/filesystem/paths.js";

const MIB = 1024 ** 2;
/** GitHub refuses a push that has a larger one. */
const MAX_FILE_BYTES = 100 * MIB;
const MAX_TOTAL_BYTES = 1000 * MIB;

export interface ChangedFile {
  path: string;
  bytes: number;
  changedAt: number;
  /** Its attributes give it to Git LFS. */
  lfs: boolean;
}

/** Takes the fields of `git check-attr -z filter`, and gives those of its paths that are files or links now. */
export function changedFiles(root: string, fields: string[]): ChangedFile[] {
  const files = new Map<string, ChangedFile>();
  for (let index = 0; index < fields.length; index += 3) {
    const [path = "", , filter] = fields.slice(index, index + 3);
    const stats = statOf(root, path);
    if (stats?.isFile() || stats?.isSymbolicLink())
      files.set(path, { path, bytes: stats.size, changedAt: stats.ctimeMs, lfs: filter === "lfs" });
  }
  return [...files.values()];
}

/** Those to leave out so that the rest can be pushed, largest first. A stray core dump must not cost the work beside it. */
export function filesTooLarge(files: ChangedFile[], usesLfs: boolean): (ChangedFile & { why: string })[] {
  const inGit = files
    .filter(({ lfs }) => !(lfs && usesLfs))
    .toSorted((one, other) => other.bytes - one.bytes);
  let total = inGit.reduce((sum, { bytes }) => sum + bytes, 0);
  return inGit.flatMap((file) => {
    if (file.bytes <= MAX_FILE_BYTES && total <= MAX_TOTAL_BYTES) return [];
    total -= file.bytes;
    const limit =
      file.bytes > MAX_FILE_BYTES
        ? `the limit for one file is ${MAX_FILE_BYTES / MIB} MiB`
        : `the limit for all changed files together is ${MAX_TOTAL_BYTES / MIB} MiB`;
    return [{ ...file, why: `it is ${Math.ceil(file.bytes / MIB)} MiB, and ${limit}` }];
  });
}

/** Of the files at the paths of a check's reports, those that are something else. A wide pattern can catch real work. */
export async function mistakenForReports(
  root: string,
  files: ChangedFile[],
): Promise<(ChangedFile & { why: string })[]> {
  const mistaken = [];
  for (const file of files) {
    const start = statOf(root, file.path)?.isFile()
      ? await text(createReadStream(join(root, file.path), { end: 4096 }))
      : "";
    if (!/<testsuites?\b/.test(start))
      mistaken.push({ ...file, why: "a check's `junit` pattern matches it" });
  }
  return mistaken;
}
