import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { nulSeparated } from "../git.js";
import type { Repository } from "../repository.js";

const PLAIN_FILE = "100644";
/** More could exceed the limit on the length of a command. */
const MOST_PATH_ARGUMENTS = 50;

/** A tree like `tree`, with these files written or, for null, removed. An executable file stays executable. */
export async function withFiles(
  repo: Repository,
  tree: string,
  files: Record<string, string | null>,
): Promise<string> {
  const existing = await entriesOf(repo, tree, Object.keys(files));
  const entries = new Map<string, string | null>();
  for (const [path, content] of Object.entries(files)) {
    const mode = existing.get(path)?.startsWith("100755") ? "100755" : PLAIN_FILE;
    const blob =
      content === null ? null : await repo.line(["hash-object", "-w", "--stdin"], { input: content });
    entries.set(path, blob && `${mode} ${blob}`);
  }
  return withEntries(repo, tree, entries);
}

/** A tree like `tree`, with these paths as `source` has them, or removed where it has not. */
export async function withPathsFrom(
  repo: Repository,
  tree: string,
  source: string,
  paths: string[],
): Promise<string> {
  const wanted = await entriesOf(repo, source, paths);
  return withEntries(repo, tree, new Map(paths.map((path) => [path, wanted.get(path) ?? null])));
}

export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
  /** NaN unless sizes were asked for. */
  size: number;
}

export async function listTree(
  repo: Repository,
  tree: string,
  { sizes = false, paths = [] }: { sizes?: boolean; paths?: string[] } = {},
): Promise<TreeEntry[]> {
  const { stdout } = await repo.git([
    "ls-tree",
    "-r",
    "-z",
    ...(sizes ? ["--long"] : []),
    tree,
    "--",
    ...paths,
  ]);
  return nulSeparated(stdout).map((entry) => {
    const tab = entry.indexOf("\t");
    const [mode = "", , id = "", size] = entry.slice(0, tab).split(/ +/);
    return { path: entry.slice(tab + 1), mode, id, size: Number(size) };
  });
}

/** The entries at these paths, and perhaps others. */
async function entriesOf(repo: Repository, tree: string, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const entries = await listTree(repo, tree, paths.length <= MOST_PATH_ARGUMENTS ? { paths } : {});
  return new Map(entries.map(({ path, mode, id }) => [path, `${mode} ${id}`]));
}

/** A tree like `tree`, with each of these paths set to a mode and an object id or, for null, removed. */
export function withEntries(
  repo: Repository,
  tree: string,
  entries: Map<string, string | null>,
): Promise<string> {
  if (entries.size === 0) return repo.line(["rev-parse", `${tree}^{tree}`]);
  const removal = `0 ${"0".repeat(tree.length)}`;
  const input = [...entries].map(([path, entry]) => `${entry ?? removal}\t${path}\0`).join("");
  return withIndexOf(repo, tree, async (env) => {
    await repo.git(["update-index", "-z", "--index-info"], { env, input });
    return repo.line(["write-tree"], { env });
  });
}

/** Calls `use` with variables that give git a temporary index holding `tree`. */
export async function withIndexOf<T>(
  repo: Repository,
  tree: string,
  use: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const env = { GIT_INDEX_FILE: join(repo.path, `index-${randomUUID()}`) };
  try {
    await repo.git(["read-tree", tree], { env });
    return await use(env);
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
