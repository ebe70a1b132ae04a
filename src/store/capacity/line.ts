import type { Redis } from "ioredis";
import { z } from "zod";
import { defineScript } from "../connection.js";
import { keys } from "../keys.js";

// Fair queueing: a repo's runs queue behind each other, and a repo with none waiting joins at the front.
const join = defineScript(`
  local known = redis.call("ZSCORE", KEYS[1], ARGV[1])
  if known then return tonumber(known) end
  local front = redis.call("ZRANGE", KEYS[1], 0, 0, "WITHSCORES")[2]
  if not front then redis.call("DEL", KEYS[2]) end
  local place = math.max((tonumber(redis.call("HGET", KEYS[2], ARGV[2])) or 0) + 1, tonumber(front) or 0)
  redis.call("HSET", KEYS[2], ARGV[2], place)
  redis.call("ZADD", KEYS[1], place, ARGV[1])
  return place
`);

/** A job's place among the waiting runs, from 1. Asking again gives the same place. */
export async function placeInLine(redis: Redis, jobId: string, repo: string): Promise<number> {
  return z.number().parse(await join(redis, [keys.line, keys.lastInLine], [jobId, repo]));
}

export async function leaveLine(redis: Redis, jobId: string): Promise<void> {
  await redis.zrem(keys.line, jobId);
}

/** How many wait ahead of this job. */
export async function rankInLine(redis: Redis, jobId: string): Promise<number> {
  return (await redis.zrank(keys.line, jobId)) ?? 0;
}
