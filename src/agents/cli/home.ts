// An agent can turn any path in its home into a link to the service's files, so nothing here follows links. No agent
// process is alive between a check and its use.
import { chmod, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { statOf } from "../../sandbox/filesystem/paths.js";

/** File contents by `/`-separated path in the home. `undefined` removes what is there. */
export type HomeFiles = Readonly<Record<string, string | undefined>>;

const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

/** The files exist only while `work` runs, since they hold logins and the keys of MCP servers. */
export async function withHomeFiles<Result>(
  home: string,
  files: HomeFiles,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    for (const [path, text] of Object.entries(files)) {
      const file = await clear(home, path);
      if (text !== undefined) await writeFile(file, text, { flag: "wx", mode: PRIVATE_FILE });
    }
    return await work();
  } finally {
    for (const path of Object.keys(files)) await clear(home, path);
  }
}

/** What a CLI left in its home, if that is a plain file of at most `maxBytes`. */
export async function readHomeFile(
  home: string,
  path: string,
  maxBytes: number,
): Promise<string | undefined> {
  const file = await ensureParents(home, path);
  const stats = statOf(home, path);
  return stats?.isFile() && stats.size <= maxBytes ? readFile(file, "utf8") : undefined;
}

async function clear(home: string, path: string): Promise<string> {
  const file = await ensureParents(home, path);
  await rm(file, { recursive: true, force: true });
  return file;
}

/** Replaces each parent of `path` with a real, accessible folder where needed. */
async function ensureParents(home: string, path: string): Promise<string> {
  let folder = home;
  for (const name of path.split("/").slice(0, -1)) {
    const stats = statOf(folder, name);
    folder = join(folder, name);
    if (stats?.isDirectory()) {
      await chmod(folder, PRIVATE_FOLDER);
    } else {
      await rm(folder, { force: true });
      await mkdir(folder, PRIVATE_FOLDER);
    }
  }
  return join(home, path);
}
