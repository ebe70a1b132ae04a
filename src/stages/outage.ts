import { OutageError, RateLimitError } from "../common/errors.js";
import type { OnOutage } from "../common/outage-retry.js";
import { shorten } from "../common/text.js";
import type { Outage } from "../dispatch/model/events.js";
import type { StageContext } from "./stage.js";

const LONGEST_CAUSE = 500;

type Redact = (text: string) => string;

/** Null for any error but an outage or a rate limit. */
export function outageIn(error: unknown, redact: Redact): Outage | null {
  if (error instanceof RateLimitError)
    return {
      host: "rate-limit",
      detail: `Waiting for a rate limit: ${causeOf(error, redact)}`,
      retryAfterMs: error.retryAfterMs,
    };
  if (!(error instanceof OutageError)) return null;
  return { host: error.host, detail: `Waiting for ${error.host} to work again: ${causeOf(error, redact)}` };
}

/** Reports the outage that delays a run after its agent has finished. */
export function reportOutage(context: StageContext, redact: Redact): OnOutage {
  return async (error) => {
    const outage = outageIn(error, redact);
    if (outage) await context.tell({ type: "run-delayed", outage });
  };
}

export function causeOf({ message }: Error, redact: Redact): string {
  return shorten(redact(message).replaceAll("\n", " "), LONGEST_CAUSE);
}
