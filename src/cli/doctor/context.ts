import type { Logger } from "pino";
import type { Environment } from "../../agents/cli/program.js";
import type { Track } from "../../common/track.js";
import type { Config } from "../../config/schema/settings.js";
import type { RefusedHost } from "../../dispatch/model/refused-hosts.js";

/** What every check works with. */
export interface DoctorContext {
  config: Config;
  environment: Environment;
  log: Logger;
  signal: AbortSignal;
  track: Track;
  /** Records a host that the gateway refused, in one of the doctor's runs or one of the service's. */
  onRefused(this: void, refused: RefusedHost): void;
}
