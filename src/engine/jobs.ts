import { createHash } from "node:crypto";
import { z } from "zod";
import type { ChannelConfig } from "../config/config.js";
import { type Dispatch, needsAgents, type Stage } from "../dispatch/dispatch.js";
import { issueSchema } from "../dispatch/issue.js";
import { urgencySchema } from "../dispatch/triage.js";
import type { Ping } from "../notify/channel.js";
import { stateSchema } from "../dispatch/states.js";
import type { OutboxJob } from "../store/records.js";

export const runJobSchema = z.object({ dispatchId: z.string(), runId: z.string() });
export const turnSchema = z.object({ stage: z.string(), repo: z.string(), urgency: urgencySchema });
export const writesJobSchema = z.object({ dispatchId: z.string() });
export const upkeepJobSchema = z.discriminatedUnion("task", [
  z.object({ task: z.literal("inspect"), dispatchId: z.string() }),
  z.object({ task: z.literal("tidy"), dispatchId: z.string(), repo: z.string(), runCount: z.number() }),
  z.object({ task: z.literal("drop-copies"), issue: issueSchema, writeId: z.string() }),
]);
export type UpkeepTask = z.infer<typeof upkeepJobSchema>;
export const pingJobSchema = z.object({
  channel: z.string(),
  /** Of the pings that share a cause, only the first is sent. */
  cause: z.string().optional(),
  ping: z.object({
    id: z.string(),
    at: z.number(),
    dispatch: z.string(),
    state: stateSchema,
    issue: z.object({ identifier: z.string(), title: z.string(), url: z.string() }),
    reason: z.string().nullable(),
    summary: z.string(),
    gaps: z.array(z.string()),
    next: z.string().nullable(),
    pullRequest: z.string().nullable(),
  }),
});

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

export function pingJob(channel: ChannelConfig, ping: Ping, cause?: string): OutboxJob {
  const key = channelKey(channel);
  return { queue: "pings", id: `ping-${ping.id}-${key}`, data: { channel: key, cause, ping } };
}

/** Names a channel without storing its URL, which is a secret, and survives a reordering of the config. */
export function channelKey({ kind, url }: ChannelConfig): string {
  return `${kind}-${createHash("sha256").update(url).digest("hex").slice(0, 12)}`;
}
