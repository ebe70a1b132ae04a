import { join } from "node:path";
import type { Logger } from "pino";
import type { Agent } from "../agents/agent.js";
import type { AuditDeps } from "../audit/deps.js";
import { PermanentError } from "../common/errors.js";
import { repoNamed } from "../config/repo-names.js";
import type { Config, RepoConfig } from "../config/schema/settings.js";
import type { GitRemote } from "../git/git.js";
import { type Mirror, mirrorsIn } from "../git/mirror/mirror.js";
import { isSameOrigin, tokensFor } from "../git/remotes.js";
import type { Platforms } from "../platforms/connections.js";
import { type Scratch, scratchIn } from "../sandbox/filesystem/scratch.js";
import { authorSourceFor } from "./commits/author.js";
import { clearDisk, type FoldersInUse } from "./disk/clear.js";

const SHORTEST_STALL_MS = 5000;

export interface OpenRepo {
  settings: RepoConfig;
  mirror: Mirror;
  webUrl: string | null;
}

/** What it takes to run agents and checks under one config. */
export interface RunnerDeps extends AuditDeps {
  agentNamed(this: void, name: string): Agent;
}

/** What the stages of one job work with. */
export interface StageDeps extends RunnerDeps, Scratch {
  platforms: Platforms;
  /** `forFork` leaves out `setupEnv`, and gives a separate mirror, with its own install snapshots and package cache. */
  openRepo(name: string, signal: AbortSignal, forFork?: boolean): Promise<OpenRepo>;
  /** Stops retention from deleting the mirrors that `job` opens, until it ends. */
  keepingMirrors(job: () => Promise<void>): Promise<void>;
  /** Applies retention to this node's disk, sparing what its jobs are using. */
  clearDisk(signal: AbortSignal): Promise<void>;
}

/** Gives the deps for a job's snapshot of the config. All of them share the node's mirrors and scratch folders. */
export type StageDepsFor = (config: Config) => StageDeps;

export function createStageDeps(
  dataDir: string,
  runnerDepsFor: (config: Config) => RunnerDeps,
  { platforms, log }: { platforms: Platforms; log: Logger },
): StageDepsFor {
  const openMirror = mirrorsIn(join(dataDir, "mirrors"));
  const { withScratch: scratch, cleared } = scratchIn(join(dataDir, "runs"), log);
  const inUse: FoldersInUse = { folders: new Set(), jobs: 0 };

  async function openRepo(
    config: Config,
    name: string,
    signal: AbortSignal,
    forFork = false,
  ): Promise<OpenRepo> {
    const settings = config.repos[repoNamed(config.repos, name) ?? ""];
    if (!settings)
      throw new PermanentError(
        `The repository ${name} is no longer in the config. Put it back under \`repos\`.`,
      );
    const host = platforms.hostOf(name);
    const hosted = await host?.locate(name, signal);
    const url = settings.url ?? hosted?.cloneUrl;
    if (url === undefined) throw new PermanentError(`Give the repository ${name} a \`url\` in the config.`);

    // A host's token goes to that host alone.
    const access: GitRemote =
      host && hosted && isSameOrigin(url, hosted.cloneUrl)
        ? { url, authorization: tokensFor(name, url, (repo) => host.gitAuthorization(repo, signal)) }
        : { url };
    const remote = { ...access, stallMs: Math.max(config.limits.silence / 5, SHORTEST_STALL_MS) };
    const authorFor = authorSourceFor({ name, url, commits: settings.commits, host });
    return {
      settings: forFork ? { ...settings, setupEnv: {} } : settings,
      mirror: await openMirror(forFork ? `${name}:forks` : name, remote, signal, authorFor),
      webUrl: hosted?.webUrl ?? null,
    };
  }

  return (config) => ({
    ...runnerDepsFor(config),
    platforms,
    openRepo: (name, signal, forFork) => openRepo(config, name, signal, forFork),
    withScratch: (name, use) =>
      scratch(name, (directory) => {
        inUse.folders.add(name);
        return use(directory).finally(() => inUse.folders.delete(name));
      }),
    cleared,
    async keepingMirrors(job) {
      inUse.jobs += 1;
      try {
        await job();
      } finally {
        inUse.jobs -= 1;
      }
    },
    clearDisk: (signal) => clearDisk(config, inUse, signal),
  });
}
