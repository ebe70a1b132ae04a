import { z } from "zod";
import type { OutboxJob } from "../store/dispatches/records.js";
import { pingSchema } from "./channels/channel.js";
import { groupSchema, troubleSchema } from "./incident-store.js";

export const pingJobSchema = z.discriminatedUnion("task", [
  /** News that is no trouble, and so needs no incident. */
  z.object({ task: z.literal("send"), channel: z.string(), ping: pingSchema }),
  z.object({
    task: z.literal("join"),
    channel: z.string(),
    trouble: troubleSchema,
    group: groupSchema.nullable(),
    /** It gets reminders only. */
    quiet: z.boolean(),
  }),
  /** Step 0 is the channel's rung of the ladder, and the later ones are reminders. */
  z.object({
    task: z.literal("ring"),
    channel: z.string(),
    troubleId: z.string(),
    step: z.number(),
    /** The trouble keeps coming back, so it is worth a ping only if it has stayed. */
    recurring: z.boolean().optional(),
  }),
  z.object({
    task: z.literal("review"),
    channel: z.string(),
    troubleId: z.string(),
    /** It seemed to be over a while ago, too. */
    settled: z.boolean().optional(),
  }),
]);
export type PingTask = z.infer<typeof pingJobSchema>;

export function pingJob(id: string, data: PingTask, delayMs = 0): OutboxJob {
  return { queue: "pings", id: `${data.task}-${id}`, data, delayMs };
}
