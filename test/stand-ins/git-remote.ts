import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PLAIN_GIT_ENV } from "../../src/git/git.js";
import { runProgram } from "../../src/sandbox/spawn/run-program.js";

/** Paths and their contents. Null deletes a file. */
export type Files = Record<string, string | null>;

export interface GitRemote {
  path: string;
  git(...args: string[]): Promise<string>;
  /** Pushes a teammate's commit, and returns its id. */
  push(files: Files, branch?: string): Promise<string>;
  branches(): Promise<string[]>;
}

export function plainGit(cwd: string, ...args: string[]): Promise<string> {
  return runGit(cwd, args);
}

async function runGit(cwd: string, args: string[], input?: string): Promise<string> {
  const names = { GIT_AUTHOR_NAME: "maintainer", GIT_COMMITTER_NAME: "maintainer" };
  const env = { ...process.env, ...PLAIN_GIT_ENV, ...names };
  const { code, ending, stdout, stderr } = await runProgram("git", args, { cwd, env, input });
  if (code !== 0) throw new Error(`git ${args.join(" ")}: ${ending}\n${stderr.toString()}`);
  return stdout.toString().replace(/\r?\n$/, "");
}

/** A commit on `main`, as `git fast-import` reads it. */
export function importedCommit(files: Files, mark: number): string {
  const committer = `maintainer <maintainer@example.com> ${Math.floor(Date.now() / 1000)} +0000`;
  const entries = Object.entries(files).map(([name, content]) =>
    content === null
      ? `D ${JSON.stringify(name)}\n`
      : `M 100644 inline ${JSON.stringify(name)}\n${data(content)}`,
  );
  const head = `commit refs/heads/main\nmark :${mark}\ncommitter ${committer}\n${data("A teammate's change\n")}`;
  return `${head}${entries.join("")}\nget-mark :${mark}\n`;
}

function data(content: string): string {
  return `data ${Buffer.byteLength(content)}\n${content}\n`;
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
  await mkdir(join(path, "hooks"), { recursive: true });
  const git = (...args: string[]): Promise<string> => plainGit(path, ...args);
  await git("init", "--quiet", "--bare", "--template=", "--initial-branch=main");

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

  await runGit(path, ["fast-import", "--quiet"], importedCommit(files, 1));
  return {
    path,
    git,
    push,
    branches: async () => (await git("branch", "--format=%(refname:short)")).split("\n"),
  };
}

/** Arguments for a `git revert` of a pull request's merge. After a fast-forward to a merge commit, the base is the second parent. */
export async function revertArguments(
  git: GitRemote["git"],
  { commit, head }: Record<"commit" | "head", string>,
): Promise<string[]> {
  const isMerge = (await git("log", "-1", "--format=%P", commit)).includes(" ");
  return ["revert", "--no-edit", ...(isMerge ? ["--mainline", commit === head ? "2" : "1"] : []), commit];
}
