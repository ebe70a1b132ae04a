import type { Logger } from "pino";
import type { SharedState } from "../../store/shared-state.js";
import type { TrackerClock } from "../clock.js";
import type { Auth, Identity } from "./api/auth.js";
import type { GitHubApi } from "./api/client.js";
import type { GitHubConfig } from "./config.js";

/** What one operation on GitHub works with. `api` and `identity` stop when `signal` aborts. */
export interface GitHubContext {
  config: GitHubConfig;
  /** The configured repos, as the config spells them. */
  repoNames: string[];
  shared: SharedState;
  clock: TrackerClock;
  auth: Auth;
  api: GitHubApi;
  identity(this: void): Promise<Identity>;
  log: Logger;
  signal: AbortSignal;
}
