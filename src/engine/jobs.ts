import { z } from "zod";
import { type Dispatch, needsAgents, type Stage } from "../dispatch/model/dispatch.js";
import { issueSchema } from "../dispatch/model/issue.js";
import { storedDispatchSchema, toStored } from "../store/dispatches/codec.js";
import type { OutboxJob } from "../store/dispatches/records.js";

export const runJobSchema = z.object({ dispatchId: z.string(), runId: z.string() });
export const writesJobSchema = z.object({ dispatchId: z.string() });
export const upkeepJobSchema = z.discriminatedUnion("task", [
  z.object({ task: z.literal("inspect"), dispatchId: z.string(), forHostQueue: z.boolean().optional() }),
  /** A timer. As a delayed `inspect`, it would take the place of every inspection until it is due. */
  z.object({ task: z.literal("inspect-later"), dispatchId: z.string() }),
  z.object({
    task: z.literal("tidy"),
    dispatchId: z.string(),
    repo: z.string(),
    runCount: z.number(),
    branch: z.object({ name: z.string(), head: z.string() }).optional(),
  }),
  z.object({ task: z.literal("read-pull"), repo: z.string(), number: z.number() }),
  z.object({ task: z.literal("mark-pull"), dispatchId: z.string() }),
  z.object({ task: z.literal("mark-group"), dispatchId: z.string() }),
  z.object({ task: z.literal("delete-refs"), repo: z.string(), refs: z.array(z.string()) }),
  z.object({ task: z.literal("watch-merges"), repo: z.string() }),
  z.object({
    task: z.literal("restore-merging"),
    /** The dispatch that was given the `merge` command. */
    origin: z.string(),
    announced: z.boolean(),
    repo: z.string(),
    by: z.string(),
    at: z.number(),
  }),
  z.object({ task: z.literal("drop-copies"), issue: issueSchema, writeId: z.string() }),
  z.object({
    task: z.literal("tell"),
    decisionId: z.string(),
    at: z.number(),
    before: storedDispatchSchema.nullable(),
    after: storedDispatchSchema,
    /** One for each state that the decision entered. */
    news: z.array(z.object({ quiet: z.boolean().optional() })),
  }),
]);
export type UpkeepTask = z.infer<typeof upkeepJobSchema>;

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

export function upkeepJob(id: string, task: UpkeepTask, delayMs = 0): OutboxJob {
  const data =
    task.task === "tell"
      ? { ...task, before: task.before && toStored(task.before), after: toStored(task.after) }
      : task;
  return { queue: "upkeep", id: `${data.task}-${id}`, data, delayMs };
}
