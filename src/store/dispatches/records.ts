import type { Redis } from "ioredis";
import { z } from "zod";
import { issueSchema } from "../../dispatch/model/issue.js";
import { reasonSchema } from "../../dispatch/model/reasons.js";
import { stateSchema } from "../../dispatch/model/states.js";
import { trackerWriteSchema } from "../../dispatch/model/tracker-write.js";

export const historyEntrySchema = z.object({
  at: z.number(),
  event: z.string(),
  state: stateSchema,
  round: z.number(),
  attempt: z.number(),
  reason: reasonSchema.nullable(),
  note: z.string().nullable(),
});
export type HistoryEntry = z.infer<typeof historyEntrySchema>;

export const ignoredEventSchema = z.object({
  at: z.number(),
  issue: z.string().nullable(),
  reason: z.string(),
  detail: z.string(),
});
export type IgnoredEvent = z.infer<typeof ignoredEventSchema>;

export const pendingWriteSchema = z.object({
  id: z.string(),
  issue: issueSchema,
  write: trackerWriteSchema,
  /** Dropped, instead of delayed, when the issue reaches its comment limit. */
  expendable: z.boolean().optional(),
  /** The write copies an operator's message to the issue. */
  relayed: z.boolean().optional(),
});
export type PendingWrite = z.infer<typeof pendingWriteSchema>;

export const outboxJobSchema = z.object({
  queue: z.enum(["events", "errands", "agents", "writes", "pings", "upkeep"]),
  id: z.string(),
  data: z.record(z.string(), z.unknown()),
  delayMs: z.number().optional(),
});
export type OutboxJob = z.infer<typeof outboxJobSchema>;

export function parseStored<T>(schema: z.ZodType<T>, json: string): T {
  return schema.parse(JSON.parse(json));
}

export async function loadList<T>(redis: Redis, key: string, schema: z.ZodType<T>): Promise<T[]> {
  return (await redis.lrange(key, 0, -1)).map((json) => parseStored(schema, json));
}
