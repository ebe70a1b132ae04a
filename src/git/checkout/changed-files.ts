import { createReadStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { statOf } from "../../sandbox/filesystem/paths.js";

const MIB = 1024 ** 2;
/** Code hosts commonly reject a push with a larger file. */
const MAX_FILE_BYTES = 100 * MIB;
const MAX_TOTAL_BYTES = 1000 * MIB;

export interface WorktreeFile {
  path: string;
  bytes: number;
  changedAt: number;
  lfs: boolean;
}

/** Parses the fields of `git check-attr -z filter`, keeping paths that are files or links. */
export function changedFiles(root: string, fields: string[]): WorktreeFile[] {
  const files = new Map<string, WorktreeFile>();
  for (let index = 0; index < fields.length; index += 3) {
    const [path = "", , filter] = fields.slice(index, index + 3);
    const stats = statOf(root, path);
    if (stats?.isFile() || stats?.isSymbolicLink())
      files.set(path, { path, bytes: stats.size, changedAt: stats.ctimeMs, lfs: filter === "lfs" });
  }
  return [...files.values()];
}

/** The files to omit so that the rest can be pushed, largest first. A stray core dump must not lose the work. */
export function filesTooLarge(files: WorktreeFile[], usesLfs: boolean): (WorktreeFile & { why: string })[] {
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

/** The files that match a report pattern but are not JUnit reports. A wide pattern can catch real work. */
export async function mistakenForReports(
  root: string,
  files: WorktreeFile[],
): Promise<(WorktreeFile & { why: string })[]> {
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
