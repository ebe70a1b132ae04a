import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { RateLimitError } from "../common/errors.js";
import { defineScript } from "./connection.js";
import type { SharedState } from "./shared-state.js";

const PREFIX = "cs:shared:";
const LOCK_POLL_MS = 25;

/**
 * KEYS: one sorted set of slots, scored by the time they were taken. ARGV: slot id, then limit and length
 * of each window. Returns 0 if it took a slot, or else the milliseconds until every window has one.
 */
const takeFreeSlot = defineScript(`
if redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local wait, longest = 0, 0
for i = 2, #ARGV, 2 do
  local limit, length = tonumber(ARGV[i]), tonumber(ARGV[i + 1])
  local nextToExpire = redis.call('ZREVRANGE', KEYS[1], limit - 1, limit - 1, 'WITHSCORES')[2]
  if nextToExpire then wait = math.max(wait, nextToExpire + length - now) end
  longest = math.max(longest, length)
end
if wait > 0 then return wait end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - longest)
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('PEXPIRE', KEYS[1], longest)
return 0`);

/** KEYS: the lock. ARGV: its owner, and the milliseconds it has left; 0 releases it. */
const expireIfOwner = defineScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`);

const windowsSchema = z.array(z.object({ limit: z.int().positive(), perMs: z.int().positive() }));

/** `lockMs` is how long a lock outlives a node that died while holding it. */
export function createSharedState(redis: Redis, { lockMs = 15_000 } = {}): SharedState {
  return {
    get: (key) => redis.get(`${PREFIX}value:${key}`),
    async set(name, value, ttlMs) {
      const key = `${PREFIX}value:${name}`;
      if (ttlMs === undefined) await redis.set(key, value);
      else if (ttlMs > 0) await redis.set(key, value, "PX", Math.ceil(ttlMs));
      else await redis.del(key);
    },
    async time() {
      const [seconds, microseconds] = await redis.time();
      return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
    },
    async takeSlot(name, windows, taker = randomUUID()) {
      const limits = windowsSchema.parse(windows).flatMap(({ limit, perMs }) => [limit, perMs]);
      const reply = await takeFreeSlot(redis, [`${PREFIX}slots:${name}`], [taker, ...limits]);
      const waitMs = z.number().parse(reply);
      if (waitMs > 0)
        throw new RateLimitError(`The limit on ${name} is used up for the next ${waitMs} ms`, waitMs);
    },
    exclusively: (name, signal, action) => withLock(redis, name, lockMs, signal, action),
  };
}

async function withLock<T>(
  redis: Redis,
  name: string,
  lockMs: number,
  signal: AbortSignal,
  action: () => Promise<T>,
): Promise<T> {
  const key = `${PREFIX}lock:${name}`;
  const owner = randomUUID();
  for (;;) {
    signal.throwIfAborted();
    if (await redis.set(key, owner, "PX", lockMs, "NX")) break;
    await sleep(LOCK_POLL_MS);
  }

  // A failed renewal is ignored: the release shows whether the lock was held throughout.
  function expireIn(ms: number): Promise<boolean> {
    return expireIfOwner(redis, [key], [owner, ms]).then(
      (reply) => reply === 1,
      () => false,
    );
  }

  const renewal = setInterval(() => void expireIn(lockMs), lockMs / 3);
  const [outcome] = await Promise.allSettled([Promise.resolve().then(action)]);
  clearInterval(renewal);
  const heldThroughout = await expireIn(0);
  if (outcome.status === "rejected") throw outcome.reason;
  if (!heldThroughout)
    throw new Error(`The lock on ${name} was lost, so another node may have run at the same time`);
  return outcome.value;
}
