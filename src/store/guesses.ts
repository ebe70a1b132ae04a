import type { Redis } from "ioredis";
import { z } from "zod";
import { defineScript } from "./connection.js";
import { keys } from "./keys.js";

export const GUESSES = { fromOne: 10, fromAll: 100, perMs: 10 * 60_000 };
const KNOWN_FOR_MS = 30 * 24 * 60 * 60_000;

// One script, so that guesses sent at once, or to several nodes, cannot all pass before the first is counted.
const checkGuess = defineScript(`
local own, all, known = KEYS[1], KEYS[2], KEYS[3]
local wrong, fromOne, fromAll, window, knownFor = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function waitFor(key, limit)
  local oldest = redis.call('ZREVRANGE', key, limit - 1, limit - 1, 'WITHSCORES')[2]
  return oldest and oldest + window - now or 0
end
local knownLeft = redis.call('PTTL', known)
local wait = math.max(waitFor(own, fromOne), knownLeft > 0 and 0 or waitFor(all, fromAll))
if wait > 0 then return wait end
if wrong == '' then
  if knownLeft < knownFor / 2 then redis.call('SET', known, '', 'PX', knownFor) end
  return 0
end
for _, key in ipairs({ own, all }) do
  redis.call('ZADD', key, now, wrong)
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - window)
  redis.call('PEXPIRE', key, window)
end
return 0`);

/**
 * Returns how many milliseconds this client is locked out for. If that is 0, the guess has been counted. `wrong` is a
 * digest of a wrong token, or null for the right one. Repeats of one wrong token count once, so a script with an old
 * token locks nobody out. A client that has sent the right token is exempt from the global limit.
 */
export async function countGuess(redis: Redis, client: string, wrong: string | null): Promise<number> {
  const { fromOne, fromAll, perMs } = GUESSES;
  const names = [keys.guessesFrom(client), keys.guesses, keys.knownClient(client)];
  const args = [wrong ?? "", fromOne, fromAll, perMs, KNOWN_FOR_MS];
  return z.number().parse(await checkGuess(redis, names, args));
}
