import type { Redis } from "ioredis";
import { defineScript } from "../connection.js";
import { keys } from "../keys.js";

export interface SlotLimit {
  name: string;
  limit: number;
}

// A slot lapses unless it is renewed, so a node that dies gives its slots back.
const take = defineScript(`
  local time = redis.call("TIME")
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local holder, lease = ARGV[1], tonumber(ARGV[2])
  for index, key in ipairs(KEYS) do
    redis.call("ZREMRANGEBYSCORE", key, "-inf", now)
    if not redis.call("ZSCORE", key, holder) and redis.call("ZCARD", key) >= tonumber(ARGV[index + 2]) then return 0 end
  end
  for _, key in ipairs(KEYS) do redis.call("ZADD", key, now + lease, holder) end
  return 1
`);

/** Takes a slot under every limit, or none. Taking them again renews them. */
export async function takeSlots(
  redis: Redis,
  limits: SlotLimit[],
  holder: string,
  leaseMs: number,
): Promise<boolean> {
  if (limits.length === 0) return true;
  const names = limits.map(({ name }) => keys.slots(name));
  return (await take(redis, names, [holder, leaseMs, ...limits.map(({ limit }) => limit)])) === 1;
}

export async function releaseSlots(redis: Redis, limits: SlotLimit[], holder: string): Promise<void> {
  await Promise.all(limits.map(({ name }) => redis.zrem(keys.slots(name), holder)));
}
