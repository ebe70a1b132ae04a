import { devNull } from "node:os";
import { execa } from "execa";
import { shortenStart } from "../common/text.js";

const TIMEOUT_MS = 30 * 60 * 1000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface GitRemote {
  url: string;
  /** A fresh `Authorization` header, where the service holds the credential. */
  authorization?: () => Promise<string>;
}

export interface GitOptions {
  cwd: string;
  signal: AbortSignal;
  input?: string | { file: string };
  env?: Record<string, string>;
  /** Set for commands that use the network. Only these read the operator's git config and credentials. */
  remote?: GitRemote;
  /** Exit codes other than 0 that are answers, not errors. */
  expect?: number[];
}

export interface GitResult {
  code: number;
  stdout: string;
}

export class GitError extends Error {
  override name = "GitError";
}

/** Neither the machine's settings nor the operator's may change what a commit holds or a diff shows. */
export const PLAIN_GIT_ENV: Readonly<Record<string, string>> = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_AUTHOR_NAME: "Countersign",
  GIT_AUTHOR_EMAIL: "countersign@noreply.invalid",
  GIT_COMMITTER_NAME: "Countersign",
  GIT_COMMITTER_EMAIL: "countersign@noreply.invalid",
};

/** Runs git with the service's own rights: never in a directory that an untrusted process has touched. */
export async function git(args: string[], options: GitOptions): Promise<GitResult> {
  const { cwd, signal, input, remote, expect = [] } = options;
  const result = await execa("git", ["-c", `core.hooksPath=${devNull}`, "-c", "gc.auto=0", ...args], {
    cwd,
    env: { ...inheritedEnv(), ...(remote ? await remoteEnv(remote) : PLAIN_GIT_ENV), ...options.env },
    extendEnv: false,
    stdin: typeof input === "string" ? [[input]] : (input ?? "ignore"),
    cancelSignal: signal,
    timeout: TIMEOUT_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
    stripFinalNewline: false,
    reject: false,
  });
  signal.throwIfAborted();
  const code = result.exitCode;
  if (!result.failed) return { code: 0, stdout: result.stdout };
  if (code !== undefined && expect.includes(code) && !result.isMaxBuffer)
    return { code, stdout: result.stdout };

  const output = `${result.stderr ?? ""}\n${remote ? (result.stdout ?? "") : ""}`.trim();
  throw new GitError(`git ${args[0]} failed: ${shortenStart(output || String(result.shortMessage), 2000)}`);
}

/** Splits the output of a command that was given `-z`. */
export function nulSeparated(stdout: string): string[] {
  return stdout.split("\0").slice(0, -1);
}

function inheritedEnv(): Record<string, string | undefined> {
  // Inside a git hook, these would point every command at the user's own repository.
  const locators = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|ALTERNATE_.*)$/;
  const inherited = Object.entries(process.env).filter(([name]) => !locators.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
}

/** The header travels in the environment, where other users cannot read it, and goes to this URL alone. */
async function remoteEnv({ url, authorization }: GitRemote): Promise<Record<string, string>> {
  if (!authorization) return {};
  const index = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: `http.${url}.extraHeader`,
    [`GIT_CONFIG_VALUE_${index}`]: `Authorization: ${await authorization()}`,
  };
}
