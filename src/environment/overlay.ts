import { constants, lutimesSync } from "node:fs";
import { copyFile, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { directoriesAbove, statOf } from "../sandbox/filesystem/paths.js";
import { clearPath } from "../sandbox/filesystem/scratch.js";

/** Moves these paths from one tree to the same places in another, and removes those that the first does not have. */
export async function overlay(from: string, to: string, paths: string[]): Promise<void> {
  // Removals come first, since a file may be replaced by a folder of the same name, or the reverse.
  const present = new Set(paths.filter((path) => isReal(from, path)));
  for (const path of paths) if (!present.has(path) && isReal(to, path)) await clearPath(to, path);
  for (const path of present) {
    if (!isReal(from, path)) continue;
    await rename(join(from, path), await clearPath(to, path));
    if (path !== ".git") await touch(join(to, path));
  }
}

/** Build tools skip a source file that is older than its output. */
async function touch(path: string): Promise<void> {
  const inside = statOf(path, ".")?.isDirectory() ? await readdir(path) : [];
  for (const name of inside) await touch(join(path, name));
  lutimesSync(path, new Date(), new Date());
}

/**
 * Returns a function that says whether any of these paths has been read since, going by access times. A path that is
 * not there yet counts as read once its folder has been listed. Where that cannot be known, the answer is yes.
 */
export async function watchReads(root: string, paths: string[]): Promise<() => boolean> {
  if (paths.length === 0) return () => false;
  const watched = [...new Set(paths.map((path) => nearestExisting(root, path)))];
  // Tools probe top-level and hidden names without listing the folder. A changed folder is a whole submodule.
  const isUndetectable =
    watched.includes(".") ||
    paths.some((path) => !isReal(root, path) && basename(path).startsWith(".")) ||
    paths.some((path) => isReal(root, path) && statOf(root, path)?.isDirectory());
  if (isUndetectable || !(await keepsAccessTimes(root))) return () => true;
  const before = watched.map((path) => {
    lutimesSync(join(root, path), 0, statOf(root, path)?.mtime ?? 0);
    return fingerprint(root, path);
  });
  return () => watched.some((path, index) => fingerprint(root, path) !== before[index]);
}

function fingerprint(root: string, path: string): string {
  const stats = statOf(root, path);
  // A file's ctime shows a new hard link or content. A folder's ctime changes with any entry, so it is left out.
  return `${stats?.ino} ${stats?.atimeMs} ${stats?.isDirectory() ? "" : stats?.ctimeMs}`;
}

function nearestExisting(root: string, path: string): string {
  return path === "." || isReal(root, path) ? path : nearestExisting(root, dirname(path));
}

/** Whether the path exists, with no symbolic link among its parents. */
function isReal(root: string, path: string): boolean {
  const folders = directoriesAbove(join(root, path), root);
  return folders.every((folder) => statOf(folder, ".")?.isDirectory()) && statOf(root, path) !== undefined;
}

export function keepsAccessTimes(root: string): Promise<boolean> {
  return isRecorded(root, readFile);
}

/** A file system that shares blocks between copies, such as XFS or APFS, can copy a file without reading it. */
export async function clonesLeaveNoTrace(root: string): Promise<boolean> {
  return !(await isRecorded(root, async (probe) => {
    await copyFile(probe, `${probe}.copy`, constants.COPYFILE_FICLONE);
    await rm(`${probe}.copy`);
  }));
}

async function isRecorded(root: string, access: (file: string) => Promise<unknown>): Promise<boolean> {
  const probe = `${root}.probe`;
  await writeFile(probe, "read me");
  lutimesSync(probe, 0, new Date());
  await access(probe);
  const wasNoted = (statOf(probe, ".")?.atimeMs ?? 0) > 0;
  await rm(probe);
  return wasNoted;
}
