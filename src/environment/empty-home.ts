import { chmod, mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { statOf } from "../sandbox/filesystem/paths.js";
import { removeTree } from "../sandbox/filesystem/scratch.js";

/** Deep enough for the sessions that agents keep under `.local/share`. */
const MERGE_DEPTH = 3;

/** Runs `use` with an empty home. The old contents are then restored, except where `use` wrote the same path. */
export async function withEmptyHome<T>(home: string, use: () => Promise<T>): Promise<T> {
  if ((await readdir(home)).length === 0) return use();
  const aside = `${home}.aside`;
  await removeTree(aside);
  await rename(home, aside);
  await mkdir(home, { mode: 0o700 });
  try {
    return await use();
  } finally {
    await moveBack(aside, home, MERGE_DEPTH);
    await removeTree(aside);
  }
}

async function moveBack(from: string, to: string, depth: number): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, taken] = [join(from, entry.name), statOf(to, entry.name)];
    // A folder that an agent has made read-only could be neither moved nor emptied.
    if (entry.isDirectory()) await chmod(source, 0o700);
    if (!taken) await rename(source, join(to, entry.name));
    else if (depth > 1 && entry.isDirectory() && taken.isDirectory())
      await moveBack(source, join(to, entry.name), depth - 1);
  }
}
