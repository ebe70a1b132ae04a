import type { Redis } from "ioredis";
import { keys } from "../keys.js";
import { type OutboxJob, outboxJobSchema, parseStored } from "./records.js";

export interface OutboxEntry {
  job: OutboxJob;
  /** The entry exactly as it is stored. */
  json: string;
}

const BATCH = 500;

export async function entriesBefore(redis: Redis, time: number): Promise<OutboxEntry[]> {
  const stored = await redis.zrangebyscore(keys.outbox, "-inf", time, "LIMIT", 0, BATCH);
  return stored.map((json) => ({ job: parseStored(outboxJobSchema, json), json }));
}

export async function removeEntry(redis: Redis, { json }: OutboxEntry): Promise<void> {
  await redis.zrem(keys.outbox, json);
}
