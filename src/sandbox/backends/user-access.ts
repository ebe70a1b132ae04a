import { chmodSync, chownSync, existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { SetupError } from "../../common/errors.js";
import { directoriesAbove, isWithin } from "../filesystem/paths.js";

// All paths here are real paths.

const PRIVATE = 0o700;
/** Others can traverse the directory, but not list it. */
const TRAVERSABLE = 0o711;
/** Marks a directory that was opened on purpose, as opposed to a default 755. */
const SHOWN = 0o705;
/** The group can add entries, and remove or rename only its own. */
const STICKY = 0o1775;

/** Throws if other users could read a hidden file, or could not reach the data directory. */
export function checkHidden(hidden: readonly string[]): void {
  for (const path of hidden.filter(existsSync)) {
    const barrier = directoriesAbove(path, "/").find(
      (directory) => (modeOf(directory) & 0o001) === 0 && !hidden.includes(directory),
    );
    if (statSync(path).isDirectory()) {
      if (barrier === undefined) continue;
      throw new SetupError(`other users cannot pass through ${barrier} to ${path}; move dataDir out of it`);
    }
    if (barrier === undefined && (modeOf(path) & 0o006) !== 0) {
      throw new SetupError(`any user can read or change ${path}; run \`chmod 600\` on it`);
    }
  }
}

/** Makes a run's paths reachable through a hidden directory, and closes the rest of its top level. */
export function allowTraversal(
  hidden: string,
  writable: readonly string[],
  readable: readonly string[],
): void {
  const paths = [...writable, ...readable];
  const tops = paths.filter(
    (path) => isWithin(dirname(path), hidden) && !paths.some((other) => isWithin(dirname(path), other)),
  );
  if (tops.length === 0) return;
  for (const path of readdirSync(hidden).map((name) => join(hidden, name))) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink() || (stats.mode & 0o077) === 0) continue;
    const opened = stats.isDirectory() && [TRAVERSABLE, SHOWN].includes(stats.mode & 0o777);
    if (!opened) chmodSync(path, stats.mode & PRIVATE);
  }
  for (const path of tops) {
    for (const directory of directoriesAbove(path, hidden)) {
      if (modeOf(directory) !== SHOWN) chmodSync(directory, TRAVERSABLE);
    }
    const allowed = statSync(path).isDirectory() ? 0o777 : modeOf(path) | 0o004;
    chmodSync(path, allowed & (writable.includes(path) ? PRIVATE : SHOWN));
  }
}

/** Gives a tree to `uid`, apart from the read-only paths in it. */
export async function chownTree(root: string, readable: readonly string[], uid: number): Promise<void> {
  const kept = readable.filter((path) => isWithin(path, root));
  const skip = kept.flatMap((path) => ["-samefile", path, "-prune", "-o"]);
  // A hard-linked file may be shared with the mirror, so it keeps its owner. The run can still replace it.
  const owned = ["(", "-type", "d", "-o", "-links", "1", ")"];
  await execa("find", [root, ...skip, ...owned, "-exec", "chown", "-h", `${uid}:${uid}`, "{}", "+"]);
  // The owner of a directory could move a read-only entry aside.
  for (const directory of kept.flatMap((path) => directoriesAbove(path, root))) {
    chownSync(directory, 0, uid);
    chmodSync(directory, directory === root ? STICKY & ~0o007 : STICKY);
  }
}

function modeOf(path: string): number {
  return statSync(path).mode & 0o777;
}
