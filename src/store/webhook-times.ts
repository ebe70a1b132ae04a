import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { TrackerName } from "../dispatch/model/issue.js";
import { keys } from "./keys.js";

type Signature = "good" | "bad";

const PAUSE_MS = 1000;

/** Records when the last webhook arrived, in the background and at most once a second. */
export function webhookTimeRecorder(
  redis: Redis,
  tracker: TrackerName,
  log: Logger,
): (signature: Signature) => void {
  const quietUntil = { good: 0, bad: 0 };
  return (signature) => {
    const now = performance.now();
    if (now < quietUntil[signature]) return;
    quietUntil[signature] = now + PAUSE_MS;
    redis
      .hset(keys.lastWebhooks, `${tracker}:${signature}`, Date.now())
      .catch((error: unknown) => log.debug({ err: error, tracker }, "could not note a webhook's time"));
  };
}

/** Epoch milliseconds, or null where none has come. */
export async function lastWebhooks(
  redis: Redis,
  tracker: TrackerName,
): Promise<Record<Signature, number | null>> {
  const [good, bad] = await redis.hmget(keys.lastWebhooks, `${tracker}:good`, `${tracker}:bad`);
  return { good: good ? Number(good) : null, bad: bad ? Number(bad) : null };
}
