import type { Redis } from "ioredis";
import { type IgnoredEvent, ignoredEventSchema, loadList } from "./dispatches/records.js";
import { keys } from "./keys.js";

const KEPT = 5000;

export async function recordIgnored(redis: Redis, event: IgnoredEvent): Promise<void> {
  const key = isEcho(event) ? keys.echoes : keys.ignored;
  await redis.lpush(key, JSON.stringify(event));
  await redis.ltrim(key, 0, KEPT - 1);
}

/** Newest first. With `echoes`, events caused by the bot's own writes fill what is left of `limit`. */
export async function listIgnored(
  redis: Redis,
  { issue, echoes = false, limit }: { issue?: string; echoes?: boolean; limit: number },
): Promise<IgnoredEvent[]> {
  const lists = await Promise.all(
    [keys.ignored, ...(echoes ? [keys.echoes] : [])].map((key) => loadList(redis, key, ignoredEventSchema)),
  );
  return lists
    .flat()
    .filter((event) => issue === undefined || event.issue?.toLowerCase() === issue.toLowerCase())
    .filter((event) => echoes || !isEcho(event))
    .slice(0, limit)
    .toSorted((one, other) => other.at - one.at);
}

function isEcho({ reason }: IgnoredEvent): boolean {
  return reason === "own_write";
}
