import { type DestinationStream, type Logger, pino } from "pino";
import { SetupError } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import { redactorFor } from "../secrets/redact.js";

const LEVELS = ["debug", "info", "warn", "error", "silent"];

/** Secrets are removed from each finished line, so that no field and no error can carry one past. */
export function createLog(config: Config, level: string, destination: DestinationStream): Logger {
  if (!LEVELS.includes(level))
    throw new SetupError(`LOG_LEVEL is "${level}". Use one of: ${LEVELS.join(", ")}.`);
  return pino({ level, hooks: { streamWrite: redactorFor(config) } }, destination);
}
