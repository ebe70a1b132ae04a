import { z } from "zod";
import { issueSchema } from "../dispatch/issue.js";
import { reasonSchema } from "../dispatch/reasons.js";
import { stateSchema } from "../dispatch/states.js";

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

const trackerWriteSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("comment"), body: z.string() }),
  z.object({
    kind: z.literal("status"),
    state: stateSchema,
    summary: z.string(),
    body: z.string(),
    session: z.string().nullable(),
  }),
  z.object({ kind: z.literal("refusal"), body: z.string(), session: z.string() }),
  z.object({ kind: z.literal("work-started") }),
  z.object({
    kind: z.literal("work-delivered"),
    pullRequest: z.object({ url: z.string(), title: z.string() }).nullable(),
    session: z.string().nullable(),
  }),
]);

export const pendingWriteSchema = z.object({
  id: z.string(),
  issue: issueSchema,
  write: trackerWriteSchema,
  /** It is dropped, not held back, once the issue has had too many comments. */
  expendable: z.boolean().optional(),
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
