import type { Logger } from "pino";
import type { Environment } from "../../agents/cli/program.js";
import type { Config } from "../../config/schema/settings.js";
import type { RefusedHost } from "../../dispatch/model/refused-hosts.js";

/** What every check works with. */
export interface DoctorContext {
  config: Config;
  environment: Environment;
  log: Logger;
  signal: AbortSignal;
  /** Notes a host that was refused, to one of its own runs or to one of the service's. */
  onRefused(this: void, refused: RefusedHost): void;
}
