import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { keyedLimit } from "../../common/keyed-limit.js";
import { entriesOf } from "../../sandbox/filesystem/scratch.js";
import { GitError } from "../git.js";
import type { Repository } from "../repository.js";

/** The parts of a mirror that only one run at a time may change. */
export type MirrorPart = "refs" | "lfs" | "packages" | "postgres";

const GIT_DIRS: Partial<Record<MirrorPart, string>> = { refs: ".", lfs: "lfs.git" };
const oneAtATime = keyedLimit(1);

/** Runs `action` while holding the lock on one part. An abort ends the wait. */
export function withPart<T>(
  { path, signal }: Repository,
  part: MirrorPart,
  action: () => Promise<T>,
): Promise<T> {
  async function retryWithoutStaleLocks(error: unknown): Promise<T> {
    const gitDir = GIT_DIRS[part];
    // No other git is using this part, so any lock file was left by a killed process.
    if (!(error instanceof GitError) || !gitDir || !(await removeLocks(join(path, gitDir)))) throw error;
    return action();
  }
  return oneAtATime(join(path, part), () => action().catch(retryWithoutStaleLocks), signal);
}

/** Returns whether any lock file was removed. */
async function removeLocks(gitDir: string): Promise<boolean> {
  const refs = join(gitDir, "refs");
  const names = existsSync(refs) ? await readdir(refs, { recursive: true }) : [];
  const locks = [
    ...(await entriesOf(gitDir)).map((name) => join(gitDir, name)),
    ...names.map((name) => join(refs, name)),
  ].filter((file) => file.endsWith(".lock"));
  await Promise.all(locks.map((file) => rm(file, { force: true })));
  return locks.length > 0;
}
