import type { Logger } from "pino";
import type { Environment } from "../../agents/program.js";
import type { Config } from "../../config/config.js";

/** What every check works with. */
export interface Visit {
  config: Config;
  environment: Environment;
  log: Logger;
  signal: AbortSignal;
}
