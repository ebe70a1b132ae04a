import type { Logger } from "pino";
import type { SharedState } from "../../store/shared-state.js";
import { TrackerClock } from "../clock.js";
import { cachedLookup } from "../forge/cached-lookup.js";
import type { ConnectOptions } from "../platform.js";
import { GiteaApi } from "./api/client.js";
import type { GiteaConfig } from "./config.js";
import { type GiteaUser, userSchema } from "./names.js";

/** What one operation on Gitea works with. `api` and `bot` stop when `signal` aborts. */
export interface GiteaContext {
  config: GiteaConfig;
  /** The configured repos on this host, as the config spells them. */
  repoNames: string[];
  shared: SharedState;
  clock: TrackerClock;
  api: GiteaApi;
  /** The token's user. */
  bot(this: void): Promise<GiteaUser>;
  log: Logger;
  signal: AbortSignal;
}

export function createContextFor(
  options: Pick<ConnectOptions<GiteaConfig>, "config" | "shared" | "log"> & { repoNames: () => string[] },
): (signal: AbortSignal) => GiteaContext {
  const { config, shared, log, repoNames } = options;
  const clock = new TrackerClock("gitea", shared);
  const access = { config, clock, log };
  const lookUp = cachedLookup(() =>
    new GiteaApi(access).call(userSchema, ({ user }) => user.userGetCurrent()),
  );
  return (signal) => {
    const api = new GiteaApi(access, signal);
    return {
      config,
      repoNames: repoNames(),
      shared,
      clock,
      api,
      bot: () => lookUp("self", signal),
      log,
      signal,
    };
  };
}
