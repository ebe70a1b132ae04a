import type { Logger } from "pino";
import { z } from "zod";
import { RateLimitError } from "../common/errors.js";
import type { TrackerName } from "../dispatch/model/issue.js";
import type { SharedState } from "../store/shared-state.js";

const HOUR_MS = 60 * 60 * 1000;
const count = z.union([z.string(), z.number()]).transform(Number).pipe(z.number());
const quotaSchema = z.object({ remaining: count, limit: count });

/** Stores the quota from a response's headers, if present, for the metrics. */
export async function recordQuota(
  shared: SharedState,
  tracker: TrackerName,
  said: { remaining: unknown; limit: unknown },
): Promise<void> {
  const quota = quotaSchema.safeParse(said).data;
  if (quota) await shared.set(`quota:${tracker}`, JSON.stringify(quota), HOUR_MS);
}

export async function quotaOf(
  shared: SharedState,
  tracker: TrackerName,
): Promise<z.infer<typeof quotaSchema> | null> {
  const json = await shared.get(`quota:${tracker}`);
  return json === null ? null : quotaSchema.parse(JSON.parse(json));
}

/** After `send` hits a rate limit, every node throws `limitError` instead of sending, until the limit ends. */
export async function withRateLimit<T>(
  { shared, log }: { shared: SharedState; log: Logger },
  key: string,
  limitError: (waitMs: number) => RateLimitError,
  send: () => Promise<T>,
): Promise<T> {
  const waitMs = Number(await shared.get(key)) - Date.now();
  if (waitMs > 0) throw limitError(waitMs);
  return send().catch(async (error: unknown) => {
    if (error instanceof RateLimitError) {
      log.warn({ waitMs: error.retryAfterMs }, error.message);
      await shared.set(key, String(Date.now() + error.retryAfterMs), error.retryAfterMs);
    }
    throw error;
  });
}
