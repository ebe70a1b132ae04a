import type { Redis } from "ioredis";
import { z } from "zod";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

/** A dead node stays listed for this long. */
const FORGOTTEN_AFTER_MS = 60 * 60 * 1000;

const heartbeatSchema = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.number(),
  role: z.string(),
  /** How many agent runs it takes at once. */
  concurrency: z.number(),
  memoryBytes: z.number(),
  startedAt: z.number(),
  seenAt: z.number(),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export async function recordHeartbeat(redis: Redis, heartbeat: Heartbeat): Promise<void> {
  await redis.hset(keys.nodes, heartbeat.id, JSON.stringify(heartbeat));
}

export async function removeNode(redis: Redis, id: string): Promise<void> {
  await redis.hdel(keys.nodes, id);
}

/** Oldest first. */
export async function listNodes(redis: Redis): Promise<Heartbeat[]> {
  const nodes = (await redis.hvals(keys.nodes)).map((json) => parseStored(heartbeatSchema, json));
  return nodes.toSorted((one, other) => one.startedAt - other.startedAt);
}

export async function forgetDeadNodes(redis: Redis, now: number): Promise<void> {
  const dead = (await listNodes(redis)).filter(({ seenAt }) => now - seenAt > FORGOTTEN_AFTER_MS);
  await Promise.all(dead.map(({ id }) => removeNode(redis, id)));
}
