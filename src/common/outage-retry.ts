import { setTimeout as sleep } from "node:timers/promises";
import { OutageError, PermanentError, RateLimitError } from "./errors.js";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** For errors that may or may not be transient, such as a brand-new token being rejected. */
const MOST_OTHER_FAILURES = 3;

export type OnOutage = (outage: OutageError) => Promise<void>;

/** Retries a request until an outage ends. For callers where giving up would waste an agent's run. */
export async function retryThroughOutage<T>(
  request: () => Promise<T>,
  signal: AbortSignal,
  onOutage?: OnOutage,
): Promise<T> {
  let otherFailures = 0;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await request();
    } catch (error) {
      if (error instanceof OutageError) await onOutage?.(error);
      else if (!(error instanceof RateLimitError)) otherFailures += 1;
      if (error instanceof PermanentError || otherFailures >= MOST_OTHER_FAILURES) throw error;
      await sleep(error instanceof RateLimitError ? error.retryAfterMs : pauseMs, undefined, { signal });
    }
  }
}
