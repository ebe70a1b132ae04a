import type { Redis } from "ioredis";
import { keys } from "./keys.js";
import { type IgnoredEvent, ignoredEventSchema, parseStored } from "./records.js";

const KEPT = 5000;

export async function recordIgnored(redis: Redis, event: IgnoredEvent): Promise<void> {
  await redis.lpush(keys.ignored, JSON.stringify(event));
  await redis.ltrim(keys.ignored, 0, KEPT - 1);
}

/** Newest first. */
export async function listIgnored(
  redis: Redis,
  { issue, limit }: { issue?: string; limit: number },
): Promise<IgnoredEvent[]> {
  const stored = await redis.lrange(keys.ignored, 0, issue === undefined ? limit - 1 : -1);
  return stored
    .map((json) => parseStored(ignoredEventSchema, json))
    .filter((event) => issue === undefined || event.issue?.toLowerCase() === issue.toLowerCase())
    .slice(0, limit);
}
