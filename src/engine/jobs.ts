import { z } from "zod";
import { type Dispatch, dispatchSchema, needsAgents, type Stage } from "../dispatch/model/dispatch.js";
import { issueSchema } from "../dispatch/model/issue.js";
import { urgencySchema } from "../dispatch/model/triage.js";
import { pingSchema } from "../escalation/channels/channel.js";
import { groupSchema, troubleSchema } from "../escalation/incident-store.js";
import type { OutboxJob } from "../store/dispatches/records.js";

export const runJobSchema = z.object({ dispatchId: z.string(), runId: z.string() });
export const turnSchema = z.object({ stage: z.string(), repo: z.string(), urgency: urgencySchema });
export const writesJobSchema = z.object({ dispatchId: z.string() });
export const upkeepJobSchema = z.discriminatedUnion("task", [
  z.object({ task: z.literal("inspect"), dispatchId: z.string() }),
  z.object({
    task: z.literal("tidy"),
    dispatchId: z.string(),
    repo: z.string(),
    runCount: z.number(),
    branch: z.object({ name: z.string(), head: z.string() }).optional(),
  }),
  z.object({ task: z.literal("delete-refs"), repo: z.string(), refs: z.array(z.string()) }),
  z.object({ task: z.literal("drop-copies"), issue: issueSchema, writeId: z.string() }),
  z.object({
    task: z.literal("tell"),
    decisionId: z.string(),
    at: z.number(),
    before: dispatchSchema.nullable(),
    after: dispatchSchema,
    /** One for each state that the decision entered. */
    news: z.array(z.object({ quiet: z.boolean().optional() })),
  }),
]);
export type UpkeepTask = z.infer<typeof upkeepJobSchema>;
export const pingJobSchema = z.discriminatedUnion("task", [
  /** News that is no trouble, and so needs no incident. */
  z.object({ task: z.literal("send").optional(), channel: z.string(), ping: pingSchema }),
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

/** Stages without an agent have a queue of their own, so that busy agents never hold them up. */
export function runJob(
  { id, target, triage }: Dispatch,
  runId: string,
  stage: Stage,
  delayMs = 0,
): OutboxJob {
  const data = { dispatchId: id, runId, stage, repo: target?.repo ?? "", urgency: triage.urgency };
  return { queue: needsAgents(stage) ? "agents" : "errands", id: `run-${id}-${runId}`, data, delayMs };
}

export function writesJob(dispatchId: string, decisionId: string): OutboxJob {
  return { queue: "writes", id: `writes-${decisionId}`, data: { dispatchId } };
}

export function upkeepJob(id: string, data: UpkeepTask, delayMs = 0): OutboxJob {
  return { queue: "upkeep", id: `${data.task}-${id}`, data, delayMs };
}

export function pingJob(id: string, data: PingTask, delayMs = 0): OutboxJob {
  return { queue: "pings", id: `${data.task ?? "send"}-${id}`, data, delayMs };
}
