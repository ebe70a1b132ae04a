import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { PermanentError } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import type { TrackerName } from "../dispatch/model/issue.js";
import type { SharedState } from "../store/shared-state.js";
import type { CodeHost } from "./code-host.js";
import { createLocal } from "./local/index.js";
import type { Tracker } from "./tracker.js";

export interface Trackers {
  configured: Partial<Record<TrackerName, Tracker>>;
  codeHost: CodeHost | undefined;
  /** Throws if the tracker has been removed from the config. */
  of(name: TrackerName): Tracker;
  /** The time on the tracker's clock, which all timestamps of its dispatches use. */
  timeOn(name: TrackerName): Promise<number>;
}

/** Only a configured tracker is loaded, since an SDK takes up to 25 MB. */
export async function createTrackers(
  currentConfig: () => Config,
  redis: Redis,
  shared: SharedState,
  log: Logger,
): Promise<Trackers> {
  const { github, linear } = currentConfig();
  const options = { currentConfig, shared, log };
  const hosted = {
    github: github && (await import("./github/index.js")).createGitHub({ config: github, ...options }),
    linear: linear && (await import("./linear/index.js")).createLinear({ config: linear, ...options }),
  };
  const configured: Trackers["configured"] = { ...hosted, local: createLocal(redis, currentConfig) };
  return {
    configured,
    codeHost: hosted.github,
    of(name) {
      const tracker = configured[name];
      if (!tracker)
        throw new PermanentError(
          `The config has no \`${name}\` section, which this issue needs. Restore it.`,
        );
      return tracker;
    },
    timeOn: async (name) => configured[name]?.clock?.now() ?? Date.now(),
  };
}
