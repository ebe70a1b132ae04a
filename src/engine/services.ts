import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Config } from "../config/schema/settings.js";
import type { Platforms } from "../platforms/connections.js";
import type { Queues } from "../store/queues/queues.js";
import type { SharedState } from "../store/shared-state.js";
import type { Dispatcher } from "./dispatcher.js";
import type { Metrics } from "./metrics.js";
import type { Recovery } from "./recovery/recovery.js";

/** What the routes, commands and job handlers of one process work with. */
export interface Services {
  /** A getter for the current config. A job gets a copy of this object, and so a config that never changes. */
  readonly config: Config;
  redis: Redis;
  shared: SharedState;
  queues: Queues;
  platforms: Platforms;
  dispatcher: Dispatcher;
  recovery: Recovery;
  /** Removes the config's secrets, and anything shaped like a credential. */
  redact(this: void, text: string): string;
  metrics: Metrics;
  log: Logger;
}
