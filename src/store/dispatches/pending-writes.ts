import type { Redis } from "ioredis";
import { z } from "zod";
import { defineScript } from "../connection.js";
import { keys } from "../keys.js";
import { loadList, parseStored, type PendingWrite, pendingWriteSchema } from "./records.js";

const failedWriteSchema = pendingWriteSchema.extend({ at: z.number(), error: z.string() });
export type FailedWrite = z.infer<typeof failedWriteSchema> & {
  /** True while the write is being retried and blocks later ones. False once it has been set aside. */
  retrying: boolean;
};

export interface NextWrite {
  pending: PendingWrite;
  /** The next few writes in the list. */
  later: PendingWrite[];
  countTry(): Promise<unknown>;
  /** The number of tries so far, on all nodes. */
  tries(): Promise<number>;
  isPending(): Promise<boolean>;
  /** Removes this write and no other, even if a second node has removed it already. */
  finish(): Promise<void>;
  /** Records why the last try failed, until the write is finished or set aside. */
  recordFailure(error: string): Promise<void>;
  /** Moves the write to the failed list, so that later ones can go out. */
  setAside(error: string): Promise<void>;
}

const LOOK_AHEAD = 10;

const countTry = defineScript(`
  redis.call("INCR", KEYS[1])
  redis.call("EXPIRE", KEYS[1], 3600)
`);

/** Shared by the scripts below. Each does nothing if another node has already removed the write. */
const PREAMBLE = `
  local line, failing, failed, withFailed = unpack(KEYS)
  local json, id, failure, now = unpack(ARGV)
`;

const remove = defineScript(`${PREAMBLE}
  if redis.call("LREM", line, 1, json) == 0 then return end
  redis.call("HDEL", failing, id)
  redis.call("PUBLISH", "${keys.changes}", id)
`);

const markFailing = defineScript(`${PREAMBLE}
  if not redis.call("LPOS", line, json) then return end
  redis.call("HSET", failing, id, failure)
  redis.call("PUBLISH", "${keys.changes}", id)
`);

const moveAside = defineScript(`${PREAMBLE}
  if redis.call("LREM", line, 1, json) == 0 then return end
  redis.call("HDEL", failing, id)
  redis.call("RPUSH", failed, failure)
  redis.call("ZADD", withFailed, now, id)
  redis.call("PUBLISH", "${keys.changes}", id)
`);

export async function nextWrite(redis: Redis, dispatchId: string): Promise<NextWrite | null> {
  const key = keys.writes(dispatchId);
  const [json, ...later] = await redis.lrange(key, 0, LOOK_AHEAD);
  if (json === undefined) return null;
  const pending = parseStored(pendingWriteSchema, json);
  const tries = keys.tries(pending.id);
  const touched = [key, keys.failingWrites, keys.failedWrites(dispatchId), keys.withFailedWrites];
  const fail = async (how: typeof moveAside, error: string): Promise<void> => {
    const at = Date.now();
    await how(redis, touched, [json, dispatchId, JSON.stringify({ ...pending, at, error }), at]);
  };
  return {
    pending,
    later: later.map((other) => parseStored(pendingWriteSchema, other)),
    countTry: () => countTry(redis, [tries], []),
    isPending: async () => (await redis.lpos(key, json)) !== null,
    tries: async () => Number(await redis.get(tries)),
    finish: async () => {
      await remove(redis, touched, [json, dispatchId]);
    },
    recordFailure: (error) => fail(markFailing, error),
    setAside: (error) => fail(moveAside, error),
  };
}

export async function pendingWriteIds(redis: Redis, dispatchId: string): Promise<string[]> {
  return (await loadList(redis, keys.writes(dispatchId), pendingWriteSchema)).map(({ id }) => id);
}

/** Snapshots the pending writes that edit a comment in place. `drop` removes those, and none that is added later. */
export async function pendingStatuses(redis: Redis, dispatchId: string): Promise<{ drop(): Promise<void> }> {
  const key = keys.writes(dispatchId);
  const statuses = (await redis.lrange(key, 0, -1)).filter((json) =>
    ["status", "merge-status"].includes(parseStored(pendingWriteSchema, json).write.kind),
  );
  return {
    async drop() {
      for (const json of statuses) await redis.lrem(key, 1, json);
    },
  };
}

export async function failedWrites(redis: Redis, dispatchId: string): Promise<FailedWrite[]> {
  const [failing, setAside] = await Promise.all([
    redis.hget(keys.failingWrites, dispatchId),
    loadList(redis, keys.failedWrites(dispatchId), failedWriteSchema),
  ]);
  return [
    ...setAside.map((write) => ({ ...write, retrying: false })),
    ...(failing === null ? [] : [{ ...parseStored(failedWriteSchema, failing), retrying: true }]),
  ];
}

/** The dispatches with a failing write, then those with writes set aside, latest first. */
export async function idsWithFailedWrites(redis: Redis): Promise<string[]> {
  const lists = await Promise.all([
    redis.hkeys(keys.failingWrites),
    redis.zrevrange(keys.withFailedWrites, 0, -1),
  ]);
  return [...new Set(lists.flat())];
}

/** Across all dispatches, newest first. */
export async function latestFailedWrites(
  redis: Redis,
  limit: number,
): Promise<(FailedWrite & { dispatchId: string })[]> {
  const ids = (await idsWithFailedWrites(redis)).slice(0, limit);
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
