import type { Stats } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import picomatch from "picomatch";

const NEVER_WALKED = new Set(["node_modules", ".git"]);
const OUT_OF_REACH = new Set<unknown>(["ENOENT", "ENOTDIR", "ENAMETOOLONG", "EACCES"]);

/**
 * What is at a path from the checkout's root, or null if there is nothing or the path leads through a symlink
 * or out of the checkout. Nothing runs in the checkout meanwhile, so the answer cannot go stale.
 */
export async function entryAt(checkout: string, path: string): Promise<Stats | null> {
  const parts = posix.normalize(path).split("/");
  if (posix.isAbsolute(path) || parts.includes("..") || path.includes("\0")) return null;
  let reached = checkout;
  let entry: Stats | null = null;
  for (const part of parts) {
    if (entry && !entry.isDirectory()) return null;
    reached = join(reached, part);
    entry = await ifReachable(lstat(reached));
    if (!entry) return null;
  }
  return entry;
}

/** The matches that are not directories, as sorted paths from the checkout's root. */
export async function matchesOf(checkout: string, cwd: string, pattern: string): Promise<string[]> {
  if (posix.isAbsolute(pattern)) return [];
  const { base, glob, isGlob } = picomatch.scan(pattern, { unescape: true });
  const start = posix.join(cwd, base);
  const entry = await entryAt(checkout, start);
  if (!entry) return [];
  if (!isGlob) return entry.isDirectory() ? [] : [start];
  if (!entry.isDirectory()) return [];

  const isMatch = picomatch(glob, { dot: true });
  const depth = glob.includes("**") ? Infinity : glob.split("/").length;
  const found: string[] = [];
  for await (const path of walk(join(checkout, start), "", depth)) {
    if (isMatch(path)) found.push(posix.join(start, path));
  }
  return found.toSorted();
}

async function* walk(root: string, directory: string, depth: number): AsyncGenerator<string> {
  const entries = await ifReachable(readdir(join(root, directory), { withFileTypes: true }));
  for (const entry of entries ?? []) {
    if (NEVER_WALKED.has(entry.name)) continue;
    const path = posix.join(directory, entry.name);
    if (!entry.isDirectory()) yield path;
    else if (depth > 1) yield* walk(root, path, depth - 1);
  }
}

export async function ifReachable<T>(access: Promise<T>): Promise<T | null> {
  try {
    return await access;
  } catch (error) {
    if (error instanceof Error && "code" in error && OUT_OF_REACH.has(error.code)) return null;
    throw error;
  }
}
