import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { PLAIN_GIT_ENV } from "../../src/workspace/git.js";

/** Paths and their contents. Null deletes a file. */
export type Files = Record<string, string | null>;

export interface GitRemote {
  path: string;
  git(...args: string[]): Promise<string>;
  /** Pushes a teammate's commit, and returns its id. */
  push(files: Files, branch?: string): Promise<string>;
  branches(): Promise<string[]>;
}

export async function plainGit(cwd: string, ...args: string[]): Promise<string> {
  const env = { ...PLAIN_GIT_ENV, GIT_AUTHOR_NAME: "maintainer", GIT_COMMITTER_NAME: "maintainer" };
  return (await execa("git", args, { cwd, env })).stdout;
}

export async function writeFiles(directory: string, files: Files): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    const file = join(directory, name);
    await mkdir(dirname(file), { recursive: true });
    await (content === null ? rm(file) : writeFile(file, content));
  }
}

/** A real bare repository at `path`, with one commit on `main`. */
export async function createRemote(path: string, files: Files): Promise<GitRemote> {
  await mkdir(path, { recursive: true });
  const git = (...args: string[]): Promise<string> => plainGit(path, ...args);
  await git("init", "--quiet", "--bare", "--initial-branch=main");

  async function push(changes: Files, branch = "main"): Promise<string> {
    const clone = await mkdtemp(`${path}-clone-`);
    await plainGit(clone, "clone", "--quiet", ...(branch === "main" ? [] : ["--branch", branch]), path, ".");
    await writeFiles(clone, changes);
    await plainGit(clone, "add", "--all", "--force");
    await plainGit(clone, "commit", "--quiet", "--message", "A teammate's change");
    await plainGit(clone, "push", "--quiet", "origin", `HEAD:refs/heads/${branch}`);
    await rm(clone, { recursive: true });
    return git("rev-parse", branch);
  }

  await push(files);
  return {
    path,
    git,
    push,
    branches: async () => (await git("branch", "--format=%(refname:short)")).split("\n"),
  };
}
