import type { Redis } from "ioredis";
import { z } from "zod";
import { keys } from "./keys.js";
import { parseStored, type PendingWrite, pendingWriteSchema } from "./records.js";
import { script } from "./script.js";

const failedWriteSchema = pendingWriteSchema.extend({ at: z.number(), error: z.string() });
export type FailedWrite = z.infer<typeof failedWriteSchema>;

export interface NextWrite {
  pending: PendingWrite;
  /** Removes this write and no other, even if a second node has removed it already. */
  finish(): Promise<void>;
  /** Keeps the write, out of the way of later ones. */
  setAside(error: string): Promise<void>;
}

const moveAside = script(`
  if redis.call("LREM", KEYS[1], 1, ARGV[1]) == 1 then redis.call("RPUSH", KEYS[2], ARGV[2]) end
`);

export async function nextWrite(redis: Redis, dispatchId: string): Promise<NextWrite | null> {
  const key = keys.writes(dispatchId);
  const json = await redis.lindex(key, 0);
  if (json === null) return null;
  const pending = parseStored(pendingWriteSchema, json);
  return {
    pending,
    finish: async () => {
      await redis.lrem(key, 1, json);
    },
    setAside: async (error) => {
      const failed: FailedWrite = { ...pending, at: Date.now(), error };
      await moveAside(redis, [key, keys.failedWrites(dispatchId)], [json, JSON.stringify(failed)]);
    },
  };
}

export async function failedWrites(redis: Redis, dispatchId: string): Promise<FailedWrite[]> {
  const stored = await redis.lrange(keys.failedWrites(dispatchId), 0, -1);
  return stored.map((json) => parseStored(failedWriteSchema, json));
}
