import type { Redis } from "ioredis";
import { z } from "zod";
import { keys } from "./keys.js";
import { parseStored, type PendingWrite, pendingWriteSchema } from "./records.js";
import { script } from "./script.js";

const failedWriteSchema = pendingWriteSchema.extend({ at: z.number(), error: z.string() });
export type FailedWrite = z.infer<typeof failedWriteSchema>;

export interface NextWrite {
  pending: PendingWrite;
  /** Some of the writes that wait behind it. */
  later: PendingWrite[];
  /** Notes a try. */
  begin(): Promise<unknown>;
  /** So far, on all nodes. */
  tries(): Promise<number>;
  isPending(): Promise<boolean>;
  /** Removes this write and no other, even if a second node has removed it already. */
  finish(): Promise<void>;
  /** Keeps the write, out of the way of later ones. */
  setAside(error: string): Promise<void>;
}

const LOOK_AHEAD = 10;

const countTry = script(`
  redis.call("INCR", KEYS[1])
  redis.call("EXPIRE", KEYS[1], 3600)
`);

const moveAside = script(`
  if redis.call("LREM", KEYS[1], 1, ARGV[1]) == 1 then
    redis.call("RPUSH", KEYS[2], ARGV[2])
    redis.call("ZADD", KEYS[3], ARGV[3], ARGV[4])
    redis.call("PUBLISH", "${keys.changes}", ARGV[4])
  end
`);

export async function nextWrite(redis: Redis, dispatchId: string): Promise<NextWrite | null> {
  const key = keys.writes(dispatchId);
  const [json, ...later] = await redis.lrange(key, 0, LOOK_AHEAD);
  if (json === undefined) return null;
  const pending = parseStored(pendingWriteSchema, json);
  const tries = keys.tries(pending.id);
  return {
    pending,
    later: later.map((other) => parseStored(pendingWriteSchema, other)),
    begin: () => countTry(redis, [tries], []),
    isPending: async () => (await redis.lpos(key, json)) !== null,
    tries: async () => Number(await redis.get(tries)),
    finish: async () => {
      await redis.lrem(key, 1, json);
    },
    setAside: async (error) => {
      const failed: FailedWrite = { ...pending, at: Date.now(), error };
      await moveAside(
        redis,
        [key, keys.failedWrites(dispatchId), keys.withFailedWrites],
        [json, JSON.stringify(failed), failed.at, dispatchId],
      );
    },
  };
}

export async function failedWrites(redis: Redis, dispatchId: string): Promise<FailedWrite[]> {
  const stored = await redis.lrange(keys.failedWrites(dispatchId), 0, -1);
  return stored.map((json) => parseStored(failedWriteSchema, json));
}

/** Of all dispatches, newest first. */
export async function latestFailedWrites(
  redis: Redis,
  limit: number,
): Promise<(FailedWrite & { dispatchId: string })[]> {
  const ids = await redis.zrevrange(keys.withFailedWrites, 0, limit - 1);
  const lists = await Promise.all(
    ids.map(async (dispatchId) =>
      (await failedWrites(redis, dispatchId)).map((write) => ({ ...write, dispatchId })),
    ),
  );
  return lists
    .flat()
    .toSorted((one, other) => other.at - one.at)
    .slice(0, limit);
}
