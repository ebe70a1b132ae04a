// The base branch, which alone decides how a pull request is audited.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../src/agents/cli/program.js";
import { SetupError } from "../src/common/errors.js";
import { mapValues } from "../src/common/map-values.js";
import type { AgentConfig, Config } from "../src/config/schema/settings.js";
import { Repository } from "../src/git/repository.js";
import { isWithin } from "../src/sandbox/filesystem/paths.js";
import { loadConfig } from "../src/service/config.js";
import type { ActionJob } from "./job.js";
import type { ActionPull } from "./pull-request.js";

/** Checks out the base's tip in an empty folder, and fetches `head`. The token is passed in the environment, not stored. */
export async function checkOutBase(
  folder: string,
  { remote, baseBranch }: ActionPull,
  head: string,
  signal: AbortSignal,
): Promise<string> {
  const repo = new Repository(folder, signal);
  const base = `refs/remotes/origin/${baseBranch}`;
  await repo.git(["init", "--quiet", "--template="]);
  await repo.git(["config", "remote.origin.url", remote.url]);
  const refspecs = [`refs/heads/${baseBranch}:${base}`, `${head}:refs/heads/audited`];
  await repo.git(["fetch", "--progress", "--no-tags", "--", remote.url, ...refspecs], { remote });
  await repo.git(["checkout", "--quiet", "--detach", base]);
  return `origin/${baseBranch}`;
}

export async function loadBaseConfig(
  folder: string,
  job: ActionJob,
  environment: Environment,
): Promise<Config> {
  const file = join(folder, job.configPath);
  if (!isWithin(file, folder) || !existsSync(file)) {
    throw new SetupError(
      `The base branch has no ${job.configPath}. The config is never read from a pull request, so merge it first.`,
    );
  }
  const config = await loadConfig(file, environment, { local: true });
  return {
    ...config,
    // Outside a sandbox, a check could read the job's token from this process.
    sandbox: "bubblewrap",
    agents: mapValues(config.agents, (agent) => withBaseFiles(agent, [dirname(file), folder])),
    repos: mapValues(config.repos, (repo) => (job.fromFork ? { ...repo, setupEnv: {} } : repo)),
  };
}

/** An agent starts in the pull request's checkout, where `node audit.js` would run the author's version of that file. */
function withBaseFiles(agent: AgentConfig, folders: string[]): AgentConfig {
  const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
  const pinned = (word: string): string =>
    folders.map((folder) => resolve(folder, word)).find(isFile) ?? word;
  const args = agent.args.map(pinned);
  if (!agent.command) return { ...agent, args };
  const [program, ...rest] = agent.command;
  // A program with no slash is looked up on PATH.
  return {
    ...agent,
    args,
    command: [program.includes("/") ? pinned(program) : program, ...rest.map(pinned)],
  };
}
