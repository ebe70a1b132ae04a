import { join } from "node:path";
import type { Agent } from "../agents/agent.js";
import { PermanentError } from "../common/errors.js";
import { type KeyedLimit, keyedLimit } from "../common/keyed-limit.js";
import type { Config, RepoConfig } from "../config/config.js";
import type { Prompts } from "../config/prompts.js";
import type { Trackers } from "../trackers/index.js";
import type { GitRemote } from "../workspace/git.js";
import { type Mirror, mirrorsIn } from "../workspace/mirror.js";
import type { RunUntrusted } from "../workspace/process.js";
import { scratchIn, type WithScratch } from "../workspace/scratch.js";

export interface Tools {
  prompts: Prompts;
  worker: Agent;
  auditor: Agent;
  run: RunUntrusted;
  sandboxed: boolean;
}

export interface OpenRepo {
  settings: RepoConfig;
  mirror: Mirror;
  webUrl: string | null;
}

/** What the stages of one node work with. */
export interface Workshop extends Tools {
  config: Config;
  trackers: Trackers;
  openRepo(name: string, signal: AbortSignal): Promise<OpenRepo>;
  withScratch: WithScratch;
  /** Keyed by repo, since test suites share ports. */
  checkSlots: KeyedLimit;
}

export function createWorkshop(config: Config, trackers: Trackers, tools: Tools): Workshop {
  const openMirror = mirrorsIn(join(config.dataDir, "mirrors"));

  async function openRepo(name: string, signal: AbortSignal): Promise<OpenRepo> {
    const settings = config.repos[name];
    if (!settings) throw new PermanentError(`The repository ${name} is no longer in the config.`);
    const host = trackers.codeHost;
    const hosted = await host?.locate(name, signal);
    const url = settings.url ?? hosted?.cloneUrl;
    if (url === undefined) throw new PermanentError(`Give the repository ${name} a \`url\` in the config.`);

    // GitHub's token goes to GitHub alone.
    const remote: GitRemote =
      host && hosted && isSameOrigin(url, hosted.cloneUrl)
        ? { url, authorization: () => host.gitAuthorization(name, signal) }
        : { url };
    return { settings, mirror: await openMirror(name, remote, signal), webUrl: hosted?.webUrl ?? null };
  }

  return {
    ...tools,
    config,
    trackers,
    openRepo,
    withScratch: scratchIn(join(config.dataDir, "runs")),
    checkSlots: keyedLimit(config.limits.checks),
  };
}

function isSameOrigin(url: string, other: string): boolean {
  return /^https?:/.test(url) && URL.canParse(url) && new URL(url).origin === new URL(other).origin;
}
