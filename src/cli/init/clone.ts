import { appendFile, mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { SetupError } from "../../common/errors.js";
import { DRAFT_SUFFIX } from "../../config/init/replace-file.js";
import { readTextFile } from "../../config/text-file.js";
import { git, GitError } from "../../git/git.js";
import type { Remote } from "../../platforms/platform.js";

const PRIVATE_FILES = [".env", `.env${DRAFT_SUFFIX}`, ".countersign/"];

async function gitOutput(cwd: string, args: string[]): Promise<string> {
  const { signal } = new AbortController();
  return (await git(args, { cwd, signal, expect: [1], env: { GIT_LITERAL_PATHSPECS: "0" } })).stdout.trim();
}

/** Null outside a clone. */
export async function rootOf(dir: string): Promise<string | null> {
  try {
    return await gitOutput(dir, ["rev-parse", "--show-toplevel"]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.message.includes("not a git repository")) return null;
    throw new SetupError(`Git cannot be used in ${dir}. Repair that, or go elsewhere.\n${error.message}`);
  }
}

/** The remote `origin`, or else the first remote. */
export async function remoteOf(root: string): Promise<Remote | null> {
  const names = (await gitOutput(root, ["remote"])).split("\n");
  const name = names.includes("origin") ? "origin" : names[0];
  const url = name && (await gitOutput(root, ["config", "--get", `remote.${name}.url`]));
  return url ? parseRemote(resolveGitUrl(url, root)) : null;
}

/** Makes a path absolute. By git's own rule, a colon before the first slash means a remote. */
export function resolveGitUrl(url: string, dir: string): string {
  return /^[^/]*:/.test(url) ? url : resolve(dir, url);
}

export function parseRemote(written: string): Remote {
  const url = written.replace(/^(https?:\/\/)[^/]*@/i, "$1");
  const host = /^\w+:\/\//.test(url)
    ? URL.canParse(url) && new URL(url).hostname
    : /^(?:[^@/]+@)?([^:/]+):/.exec(url)?.[1];
  const name = /[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/*$/.exec(url)?.[1];
  return { url, host: host || null, name: name ?? null };
}

export async function refuseTrackedSecrets(dir: string): Promise<void> {
  if ((await rootOf(dir)) === null || (await gitOutput(dir, ["ls-files", "--", ".env"])) === "") return;
  throw new SetupError(
    `Git tracks ${join(dir, ".env")}, so secrets in it would be committed. ` +
      "Run `git rm --cached .env`, or put the config elsewhere with --config DIR/countersign.yaml.",
  );
}

/** In a clone this changes no tracked file. Elsewhere it writes a .gitignore, in case the folder becomes one. */
export async function hideFromGit(dir: string): Promise<void> {
  if ((await rootOf(dir)) === null) return addLines(join(dir, ".gitignore"), PRIVATE_FILES);
  const prefix = (await gitOutput(dir, ["rev-parse", "--show-prefix"])).replace(/[\\*?[]/g, "\\$&");
  const exclude = resolve(dir, await gitOutput(dir, ["rev-parse", "--git-path", "info/exclude"]));
  await addLines(
    exclude,
    PRIVATE_FILES.map((name) => `/${prefix}${name}`),
  );
  if ((await gitOutput(dir, ["check-ignore", "--", ".env"])) !== "") return;
  throw new SetupError(
    `A .gitignore has a \`!\` rule that lets ${join(dir, ".env")} into git. ` +
      "Remove that rule, or put the config elsewhere with --config DIR/countersign.yaml.",
  );
}

async function addLines(file: string, lines: string[]): Promise<void> {
  const text = (await readTextFile(file)) ?? "";
  const missing = lines.filter((line) => !text.split("\n").includes(line));
  if (missing.length === 0) return;
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `${/[^\n]$/.test(text) ? "\n" : ""}${missing.join("\n")}\n`);
}
