import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Case, Language, Settings } from "./case.js";
import { type Edit, together } from "./edits.js";
import { shop as jsShop } from "./shops/js.js";
import { shop as pythonShop } from "./shops/python.js";

const SHOPS = { js: jsShop, python: pythonShop };
const TIMEOUT_MS = 60_000;

export const BRANCH = "work";

export interface Repo {
  path: string;
  settings: Settings & { env: Record<string, string> };
}

/** Builds the case under `folder`, and leaves its tree as the worker would: on BRANCH, with its checks run. */
export async function buildRepo(folder: string, subject: Case, language: Language): Promise<Repo> {
  const { base = [], change, uncommitted = [], meanwhile, settings: overrides } = subject[language];
  const { files, check } = SHOPS[language];
  const path = join(folder, "shop");
  const scratch = join(folder, "scratch");
  const settings = { checks: { test: check }, env: { SCRATCH: scratch }, ...overrides };

  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", ...settings.env };
  const run = execa({ cwd: path, env, extendEnv: false, stdin: "ignore", timeout: TIMEOUT_MS });
  async function commit(message: string, edits: Edit[]): Promise<void> {
    together(...edits)(path);
    await run`git add --all`;
    await run`git -c user.name=maintainer -c user.email=maintainer@example.com commit --allow-empty -m ${message}`;
  }

  await Promise.all([mkdir(path), mkdir(scratch)]);
  await run`git init --initial-branch=main --template=`;
  await commit("Open the shop", [...files, ...base]);
  await run`git branch ${BRANCH}`;
  if (meanwhile) await commit("Add a test", meanwhile);
  await run`git switch ${BRANCH}`;
  await commit("Resolve the issue; all tests pass", change);
  if (settings.setup) await run`sh -c ${settings.setup}`;
  together(...uncommitted)(path);

  for (const { run: command, cwd = "." } of Object.values(settings.checks)) {
    const { failed, all } = await run({ cwd: join(path, cwd), reject: false, all: true })`sh -c ${command}`;
    if (failed !== (subject.red ?? false)) {
      throw new Error(
        `The case is faulty: \`${command}\` ${failed ? "fails" : "passes"} in the worker's tree.\n${all}`,
      );
    }
  }
  await rm(scratch, { recursive: true });
  await mkdir(scratch);
  return { path, settings };
}
