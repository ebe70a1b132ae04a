import { PermanentError } from "../common/errors.js";
import { hostNameOf, hostsIn, type PlatformRules, setUpIn, valueFor } from "../config/platforms.js";
import { repoNamed } from "../config/repo-names.js";
import type { Config } from "../config/schema/settings.js";
import type { CodeHost } from "./code-host.js";
import type { ConnectOptions } from "./platform.js";
import { PLATFORMS } from "./registry.js";
import type { Tracker } from "./tracker.js";

/** The platforms that the config sets up. */
export interface Platforms {
  trackers: Partial<Record<string, Tracker>>;
  /** Throws if the tracker has been removed from the config. */
  tracker(name: string): Tracker;
  /** Undefined if the repo has no code host, so that its work ends as a branch. */
  hostOf(repo: string): CodeHost | undefined;
  /** The time on the tracker's clock, which all timestamps of its dispatches use. */
  timeOn(name: string): Promise<number>;
}

/** Only a platform that is set up is loaded, since an SDK takes up to 25 MB. */
export async function connectPlatforms(
  currentConfig: () => Config,
  options: Pick<ConnectOptions<unknown>, "redis" | "shared" | "log">,
  wanted = PLATFORMS,
): Promise<Platforms> {
  const trackers: Platforms["trackers"] = {};
  const hosts = new Map<string, CodeHost>();
  for (const platform of setUpIn(currentConfig(), wanted)) {
    const { tracker, host } = await platform.connect({
      ...options,
      config: valueFor(platform, currentConfig()),
      currentConfig: () => ({
        retention: currentConfig().retention,
        repos: reposOn(platform, currentConfig()),
      }),
    });
    trackers[platform.name] = tracker;
    if (host) hosts.set(platform.name, host);
  }
  return {
    trackers,
    tracker(name) {
      const tracker = trackers[name];
      if (tracker) return tracker;
      throw new PermanentError(`The config has no \`${name}\` section, which this issue needs. Restore it.`);
    },
    hostOf(repo) {
      const { repos } = currentConfig();
      const name = hostNameOf(repo, repos[repoNamed(repos, repo) ?? ""], [...hosts.keys()]);
      if (name === undefined || hosts.has(name)) return hosts.get(name ?? "");
      throw new PermanentError(
        `The \`${name}\` section, which ${repo} needs, is read only at the start. Restart the service.`,
      );
    },
    timeOn: async (name) => trackers[name]?.clock?.now() ?? Date.now(),
  };
}

/** A repo of the same name on another host is another repo, so a code host's issues and people must not reach it. */
export function reposOn({ name, hostsRepos }: PlatformRules, config: Config): Config["repos"] {
  if (!hostsRepos) return config.repos;
  const hosts = hostsIn(config, PLATFORMS);
  return Object.fromEntries(
    Object.entries(config.repos).filter((repo) => hostNameOf(...repo, hosts) === name),
  );
}
