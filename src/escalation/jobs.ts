import { z } from "zod";
import type { OutboxJob } from "../store/dispatches/records.js";
import { pingSchema } from "./channels/channel.js";
import { episodeSchema, groupSchema } from "./incident-store.js";

/** The task and field names are stored in Redis. `trouble` holds an episode, and `troubleId` its id. */
export const pingJobSchema = z.discriminatedUnion("task", [
  /** Sends an update that needs no incident, such as finished work. */
  z.object({ task: z.literal("send"), channel: z.string(), ping: pingSchema }),
  /** Adds an episode to an incident. */
  z.object({
    task: z.literal("join"),
    channel: z.string(),
    trouble: episodeSchema,
    group: groupSchema.nullable(),
    /** Sends no first ping, only reminders. */
    quiet: z.boolean(),
  }),
  /** Sends an incident's first ping (step 0) or a reminder (later steps). */
  z.object({
    task: z.literal("ring"),
    channel: z.string(),
    troubleId: z.string(),
    step: z.number(),
    /** The problem keeps recurring, so the ping is sent only if it has lasted. */
    recurring: z.boolean().optional(),
  }),
  /** Checks whether an incident has been acknowledged or resolved. */
  z.object({
    task: z.literal("review"),
    channel: z.string(),
    troubleId: z.string(),
    /** The incident also looked resolved at the previous check. */
    settled: z.boolean().optional(),
  }),
]);
export type PingTask = z.infer<typeof pingJobSchema>;

export function pingJob(id: string, data: PingTask, delayMs = 0): OutboxJob {
  return { queue: "pings", id: `${data.task}-${id}`, data, delayMs };
}
