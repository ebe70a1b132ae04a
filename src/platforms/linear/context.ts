import type { Logger } from "pino";
import type { LinearConfig } from "../../config/schema/settings.js";
import type { SharedState } from "../../store/shared-state.js";
import type { TrackerClock } from "../clock.js";
import type { LinearApi } from "./api/client.js";
import type { People } from "./people.js";

/** What it takes to reach Linear. */
export interface LinearAccess {
  config: LinearConfig;
  shared: SharedState;
  log: Logger;
}

export interface LinearContext extends LinearAccess {
  clock: TrackerClock;
  api: LinearApi;
  people: People;
}
