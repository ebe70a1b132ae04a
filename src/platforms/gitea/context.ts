import type { Logger } from "pino";
import type { SharedState } from "../../store/shared-state.js";
import type { TrackerClock } from "../clock.js";
import type { GiteaApi } from "./api/client.js";
import type { GiteaConfig } from "./config.js";
import type { GiteaUser } from "./names.js";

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
