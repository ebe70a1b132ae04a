import type { Redis } from "ioredis";
import { keys } from "./keys.js";
import { type IgnoredEvent, ignoredEventSchema, parseStored } from "./records.js";

const KEPT = 5000;

export async function recordIgnored(redis: Redis, event: IgnoredEvent): Promise<void> {
  await redis.lpush(keys.ignored, JSON.stringify(event));
  await redis.ltrim(keys.ignored, 0, KEPT - 1);
}

/** Newest first. `except` is a reason to leave out. */
export async function listIgnored(
  redis: Redis,
  { issue, except, limit }: { issue?: string; except?: string; limit: number },
): Promise<IgnoredEvent[]> {
  const stored = await redis.lrange(keys.ignored, 0, -1);
  return stored
    .map((json) => parseStored(ignoredEventSchema, json))
    .filter((event) => issue === undefined || event.issue?.toLowerCase() === issue.toLowerCase())
    .filter(({ reason }) => reason !== except)
    .slice(0, limit);
}
