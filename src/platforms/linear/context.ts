import type { Logger } from "pino";
import type { RepoConfig } from "../../config/schema/settings.js";
import type { SharedState } from "../../store/shared-state.js";
import type { TrackerClock } from "../clock.js";
import type { GraphqlOperation } from "./api/operation.js";
import type { User } from "./api/operations.js";
import type { LinearConfig } from "./config.js";
import type { People } from "./people.js";

/** What it takes to reach Linear. */
export interface LinearAccess {
  config: LinearConfig;
  shared: SharedState;
  log: Logger;
}

/** What one operation on Linear works with. `api` stops when `signal` aborts. */
export interface LinearContext extends LinearAccess {
  clock: TrackerClock;
  api<T>(this: void, operation: GraphqlOperation<T>, variables: Record<string, unknown>): Promise<T>;
  people: People;
  repos: Record<string, RepoConfig>;
  signal: AbortSignal;
}

/** Times are epoch milliseconds. */
export interface SweepContext extends LinearContext {
  bot: User;
  /** The time of the first sweep. Nothing older is ever reported. */
  first: number;
  since: number;
}
