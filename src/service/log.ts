import { type DestinationStream, type Logger, pino } from "pino";
import { SetupError } from "../common/errors.js";
import type { LiveConfig } from "../config/live.js";
import { redactorFor } from "../secrets/redact.js";

const LEVELS = ["debug", "info", "warn", "error", "silent"];

/** Secrets are removed from each serialised line, so that no field or error message can leak one. */
export function createLog(
  config: Pick<LiveConfig, "secrets">,
  level: string,
  destination: DestinationStream,
): Logger {
  if (!LEVELS.includes(level))
    throw new SetupError(`LOG_LEVEL is "${level}". Use one of: ${LEVELS.join(", ")}.`);
  return pino({ level, hooks: { streamWrite: redactorFor(config) } }, destination);
}
