import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, renameSync, statSync } from "node:fs";
import { chmod, mkdir, readdir, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Logger } from "pino";
import { hasCode } from "../../common/errors.js";
import { keyedLimit } from "../../common/keyed-limit.js";
import { runProgram } from "../spawn/run-program.js";
import { directoriesAbove, statOf } from "./paths.js";

/** Calls `use` with an empty directory, and removes it afterwards. A name always gives the same path. */
type WithScratch = <T>(name: string, use: (directory: string) => Promise<T>) => Promise<T>;

export interface Scratch {
  withScratch: WithScratch;
  /** Waits until the directories of the runs that have ended are gone. */
  cleared(this: void): Promise<void>;
}

export function scratchIn(root: string, log: Logger): Scratch {
  // The previous run or its cleanup may still be going when the next one starts.
  const oneAtATime = keyedLimit(1);
  const clearing = new Set<Promise<void>>();

  function withScratch<T>(name: string, use: (directory: string) => Promise<T>): Promise<T> {
    const directory = join(root, name);
    const result = oneAtATime(name, async () => {
      await removeTree(directory);
      await mkdir(root, { recursive: true });
      // Runs under separate users must not see into each other.
      await mkdir(directory, { mode: 0o700 });
      return use(directory);
    });
    // The result does not wait for this: removing a large checkout would delay the next stage.
    const removal: Promise<void> = oneAtATime(name, () => removeTree(directory))
      .catch((error: unknown) => log.warn({ err: error, directory }, "could not remove a run's directory"))
      .finally(() => clearing.delete(removal));
    clearing.add(removal);
    return result;
  }
  return {
    withScratch,
    async cleared() {
      await Promise.all(clearing);
    },
  };
}

export async function entriesOf(directory: string): Promise<string[]> {
  return existsSync(directory) ? readdir(directory) : [];
}

export function isIdle(path: string, idleMs: number): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > idleMs;
}

/** Renames before deleting, so that no new job or restarted service finds a half-deleted tree. */
export async function discardTree(directory: string): Promise<void> {
  const aside = join(dirname(directory), `discarded-${randomUUID()}`);
  renameSync(directory, aside);
  await removeTree(aside);
}

export async function removeTree(directory: string): Promise<void> {
  // The program takes a fraction of the CPU time that Node's `rm` does. The code below handles what it leaves.
  if (statOf(directory, ".")?.isDirectory())
    await runProgram("rm", ["-rf", "--", resolve(directory)], { cwd: "/", env: { PATH: "/usr/bin:/bin" } });
  try {
    await rm(directory, { recursive: true, force: true });
  } catch (error) {
    // Go's module cache, for one, makes its directories read-only.
    if (!hasCode(error, "EACCES")) throw error;
    await makeWritable(directory);
    await rm(directory, { recursive: true, force: true });
  }
}

async function makeWritable(directory: string): Promise<void> {
  await chmod(directory, 0o700);
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(directory, entry.name));
  }
}

/** Clears a path for writing, replacing any link that an earlier run left among its parents. */
export async function clearPath(root: string, relative: string): Promise<string> {
  const path = join(root, relative);
  for (const directory of directoriesAbove(path, root).slice(1)) {
    if (!lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) await rm(directory, { force: true });
    await mkdir(directory, { recursive: true });
    await chmod(directory, 0o755);
  }
  await removeTree(path);
  return path;
}
