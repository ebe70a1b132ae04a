// Finds what an install read and wrote in its checkout, going by file times.
import { lutimesSync, type Stats } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Checkout } from "../../git/checkout/checkout.js";
import { statOf } from "../../sandbox/filesystem/paths.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import { clonesLeaveNoTrace, keepsAccessTimes } from "../overlay.js";

/** Paths are relative to the checkout. */
export const traceSchema = z.object({
  /** The commit's files that the install read, changed or removed. */
  read: z.array(z.string()),
  /** The folders that it listed. Null if the sandbox listed them all meanwhile, as it does to measure them. */
  listed: z.array(z.string()).nullable(),
  /** What it added or changed. A new folder stands for everything in it. */
  written: z.array(z.string()),
  removed: z.array(z.string()),
  /** It asked git about the commit, or its reads may be missing from `read`. */
  needsSameCommit: z.boolean(),
  /** The file system can copy a file without recording a read. */
  missesCopies: z.boolean(),
});
export type InstallTrace = z.infer<typeof traceSchema>;

/** Git reads these to find a commit or a file, but not to read or write its settings. */
const GIT_CONTENT = /(?:^|\/)\.git\/(?:index$|packed-refs$|refs\/|objects\/info\/alternates$)/;
const IN_GIT = /(?:^|\/)\.git(?:\/|$)/;

/** Call the result once the install has ended, before anything else reads the checkout. */
export async function startTrace(
  { path: root, home }: Checkout,
  isTrusted: boolean,
): Promise<() => Promise<InstallTrace>> {
  const [keepsTimes, missesCopies] = [await keepsAccessTimes(root), await clonesLeaveNoTrace(root)];
  const before = new Map<string, Stats>();
  await resetAccessTimes(root, ".", before);
  // An ordinary install leaves this folder alone, so its times show what the sandbox itself did to every file.
  const control = join(home, ".countersign-control");
  await mkdir(control);
  lutimesSync(control, 0, new Date());
  const controlBefore = statOf(control, ".");

  return async () => {
    const controlAfter = statOf(control, ".");
    await removeTree(control);
    const ownersChanged = controlAfter?.ctimeMs !== controlBefore?.ctimeMs;
    const fingerprint = ({ ino, mode, size, mtimeMs, nlink, ctimeMs }: Stats): string =>
      [ino, mode, size, mtimeMs, nlink, ownersChanged || ctimeMs].join();
    const found: Record<"read" | "listed" | "written" | "removed", string[]> = {
      read: [],
      listed: [],
      written: [],
      removed: [],
    };
    let usedGit = false;
    const folders = new Set<string>();

    for (const [path, old] of before) {
      // The parent may have been replaced by a link, which must not be followed.
      const hasParent = path === "." || folders.has(dirname(path));
      const now = hasParent ? statOf(root, path) : undefined;
      if (old.isDirectory() && now?.isDirectory()) {
        folders.add(path);
        if (IN_GIT.test(path)) continue;
        if (now.atimeMs > 0) found.listed.push(path);
        const inside = (await readdir(join(root, path))).map((name) => join(path, name));
        found.written.push(...inside.filter((entry) => !before.has(entry) && !IN_GIT.test(entry)));
        continue;
      }
      const isChanged = !now || fingerprint(now) !== fingerprint(old);
      if (!isChanged && now.atimeMs === 0) continue;
      usedGit ||= GIT_CONTENT.test(path);
      if (IN_GIT.test(path)) continue;
      found.read.push(path);
      if (isChanged && hasParent) found[now ? "written" : "removed"].push(path);
    }
    const listed = controlAfter?.atimeMs === 0 ? found.listed : null;
    // Only a file's ctime shows that its access time was put back, as a worker's code might do to hide a read.
    const mayHideReads = ownersChanged && !isTrusted;
    return { ...found, listed, needsSameCommit: usedGit || !keepsTimes || mayHideReads, missesCopies };
  };
}

/** Records each folder before what it holds. */
async function resetAccessTimes(root: string, path: string, seen: Map<string, Stats>): Promise<void> {
  const stats = statOf(root, path);
  if (!stats) return;
  seen.set(path, stats);
  for (const name of stats.isDirectory() ? await readdir(join(root, path)) : [])
    await resetAccessTimes(root, join(path, name), seen);
  lutimesSync(join(root, path), 0, stats.mtime);
  seen.set(path, statOf(root, path) ?? stats);
}
