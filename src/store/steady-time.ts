import type { Redis } from "ioredis";
import { defineScript } from "./connection.js";
import { keys } from "./keys.js";

// Steady time starts no later than the newest ending, so that a wrong clock at the first call expires nothing.
const advance = defineScript(`
  local steady, ended = unpack(KEYS)
  local time = redis.call("TIME")
  local clock = time[1] * 1000 + math.floor(time[2] / 1000)
  local now, seen = unpack(redis.call("HMGET", steady, "now", "clock"))
  if now then
    now = now + math.max(0, math.min(clock - seen, tonumber(ARGV[1])))
  else
    now = math.min(clock, tonumber(redis.call("ZRANGE", ended, -1, -1, "WITHSCORES")[2] or clock))
  end
  redis.call("HSET", steady, "now", string.format("%d", now), "clock", string.format("%d", clock))
  return string.format("%d", now)
`);

/**
 * The time that retention uses. It follows Redis's clock, but never backwards and by at most `longestStepMs` per call,
 * so a clock jump expires nothing. It stands still while the service is down.
 */
export async function advanceSteadyTime(redis: Redis, longestStepMs: number): Promise<number> {
  return Number(await advance(redis, [keys.steadyTime, keys.ended], [Math.ceil(longestStepMs)]));
}
