import { z } from "zod";
import { auditReportSchema, checkpointSchema } from "./audit-report.js";
import {
  type Issue,
  issueSchema,
  issueTextSchema,
  personSchema,
  remarkSchema,
  type Task,
  taskSchema,
  triggerSchema,
} from "./issue.js";
import { faultSchema, obstacleSchema, reasonSchema } from "./reasons.js";
import { refusedHostSchema } from "./refused-hosts.js";
import { stateSchema } from "./states.js";
import { planSchema, readySteps, stepSchema } from "./steps.js";
import { tallySchema } from "./tally.js";
import { triageSchema } from "./triage.js";
import { spendSchema } from "./usage.js";

const failureSchema = z.object({
  fault: faultSchema,
  detail: z.string(),
  output: z.string(),
  /** For `base_broken`, the commit of the base that is. */
  base: z.string().optional(),
  /** The run was lost with its node, which says nothing about the stage. */
  lost: z.boolean().optional(),
  /** For `workflow_permission`, the part of the work that the remote refused. */
  patch: z.string().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

const activitySchema = z.object({ tool: z.string().nullable(), text: z.string() });
export type Activity = z.infer<typeof activitySchema>;

const outageSchema = z.object({
  since: z.number(),
  lastTry: z.number(),
  tries: z.number(),
  pinged: z.boolean(),
  /** What the status says of it. Null once an agent has started. */
  detail: z.string().nullable(),
});

const runSchema = z.object({
  /** The fence: a result that names any other run changes nothing. */
  id: z.string(),
  stage: z.enum(["read", "step", "audit", "deliver", "watch", "publish", "recheck", "split"]),
  started: z.boolean(),
  /** How the earlier runs of this stage failed, oldest first. */
  failures: z.array(failureSchema),
  /** How many earlier runs of this stage an agent's provider turned away. */
  handovers: z.number(),
  /** How many earlier runs of this stage a shutdown cut short. */
  interruptions: z.number().default(0),
  /** The outage that this stage is waiting out. */
  outage: outageSchema.optional(),
  /** A person has asked for a try although the agent is out of service. */
  insist: z.boolean(),
  /** What its agent last thought, or the tool that it last used. */
  activity: activitySchema.optional(),
});
export type Run = z.infer<typeof runSchema>;
export type Stage = Run["stage"];

export function needsAgents(stage: Stage): boolean {
  return stage === "step" || stage === "audit" || stage === "recheck";
}

/** A step that is only a command calls no agent. */
export function callsAgent({ run, steps }: Pick<Dispatch, "run" | "steps">): boolean {
  if (run?.stage !== "step") return run !== null && needsAgents(run.stage);
  return readySteps(steps).some(({ role, verify }) => role !== null || verify.reviewer !== undefined);
}

const targetSchema = z.object({
  repo: z.string(),
  baseBranch: z.string(),
  /** Where passed work is pushed. */
  branch: z.string(),
  /** How many branches came before this one, each of which ended with its pull request. */
  predecessors: z.number().optional(),
  /** The checkpoints of the runs up to this one were for another branch, and no later work replaces them. */
  afterRun: z.number().optional(),
  /** The repo's page, where it has one. */
  webUrl: z.string().nullable(),
});
export type Target = z.infer<typeof targetSchema>;

const roundSchema = z.object({
  number: z.number(),
  trigger: z.enum([...triggerSchema.options, "command", "pull-request"]),
  /** Whoever dispatched, and so whom an escalation mentions. */
  by: personSchema,
  at: z.number(),
  /** Whether the request has been taken back since, so that asking again is news however soon it comes. */
  withdrawn: z.boolean(),
  maxAttempts: z.number(),
  /** How often the work went back because the branch or its base had moved, or the task had changed. */
  setbacks: z.number(),
  /** What has got in the way of the work since the last verdict, for the next one to say. */
  obstacles: z.array(obstacleSchema).optional(),
  /** Whether anyone has been pinged about a broken base. */
  baseReported: z.boolean(),
  /** A person has said to start although other issues block this one. */
  unblocked: z.boolean().optional(),
  /** It learnt of a merge by reading. Closing the issue would cancel it, so that waits until it is taken back. */
  foundMerged: z.boolean().optional(),
  /** The task has changed since the worker last finished. */
  taskChanged: z.boolean().optional(),
  refusedHosts: z.array(refusedHostSchema).optional(),
  /** A step has started in it. */
  begun: z.boolean().optional(),
  /** A person has said which steps are to run, so that none is added if that leaves nothing to do. */
  steered: z.boolean().optional(),
  /** The pull request on which the round was asked for, and where an answer belongs. */
  place: issueSchema.optional(),
  /** The attempts that have been reported so far. */
  attempts: z.array(
    z.object({
      report: z.string(),
      commit: z.string().nullable(),
      gaps: z.array(z.string()),
      fingerprint: z.string().optional(),
      /** Its report was lost with the store. */
      lost: z.boolean().optional(),
    }),
  ),
});
export type Round = z.infer<typeof roundSchema>;

const deliverySchema = z.object({
  branch: z.string(),
  pullRequest: z.string().nullable(),
  state: z.enum(["open", "merged", "closed"]),
  /** A person published it although it had not passed. */
  unpassed: z.boolean().optional(),
  /** The commit that the service last pushed. */
  commit: z.string().optional(),
  /** The commit of the base that it stands on. */
  base: z.string().optional(),
  /** The branch holds commits that have left its base, so no pass stands until a round has rebuilt it. */
  baseLost: z.boolean().optional(),
  /** The tips that the branch has had, oldest first. */
  heads: z.array(z.string()),
  /** The reviews, failures and conflicts that have been acted on. */
  heard: z.array(z.string()),
  /** How many rounds those have started since a person last said `retry`. */
  followUps: z.number(),
});
export type Delivery = z.infer<typeof deliverySchema>;

const permissionsSchema = z.object({
  asked: z.array(z.string()),
  /** For the next run, for the whole dispatch, and not at all. */
  once: z.array(z.string()),
  always: z.array(z.string()),
  refused: z.array(z.string()),
});
export const NO_PERMISSIONS: z.infer<typeof permissionsSchema> = {
  asked: [],
  once: [],
  always: [],
  refused: [],
};

/** Everything known about one issue. This is the stored format: a new field needs a default. */
export const dispatchSchema = z.object({
  id: z.string(),
  issue: issueSchema,
  state: stateSchema,
  reason: reasonSchema.nullable(),
  detail: z.string().nullable(),
  createdAt: z.number(),
  updatedAt: z.number(),
  endedAt: z.number().nullable(),
  round: roundSchema,
  attempt: z.number(),
  /** How it stood before the reply that started this round. A reply that only asks something leaves it so. */
  beforeReply: z
    .object({
      state: stateSchema,
      reason: reasonSchema.nullable(),
      detail: z.string().nullable(),
      round: roundSchema,
      attempt: z.number(),
      /** Kept if the round has moved to a new branch. */
      left: z
        .object({
          target: targetSchema.nullable(),
          delivery: deliverySchema.nullable(),
          audit: auditReportSchema.nullable(),
          checkpoint: checkpointSchema.nullable(),
        })
        .optional(),
    })
    .nullable(),
  /** When it last began to wait. Nothing written before then answers what it waits for. */
  waitingSince: z.number(),
  /** Why it waits for the base to move, and the stage to go back to. */
  brokenBase: z.object({ failure: failureSchema, stage: runSchema.shape.stage }).nullable(),
  /** The digests of the findings that a person has approved. */
  approvals: z.array(z.string()),
  /** The tracker's agent session that is following along. */
  session: z.string().nullable(),
  /** The issue's text as an authorised person last saw it. */
  trustedText: issueTextSchema.nullable(),
  /** All that is left of that text once retention, or a loss of the store, has taken it. */
  textDigest: z.string().nullable().default(null),
  /** When the latest edit was made, since edits can arrive out of order. */
  editedAt: z.number(),
  /** What people have said since the trigger. An `aside` was not said to the bot, and is worth no run of its own. A `passing` one matters only until the next delivery. A `relayed` one is an operator's, and can be read back from the bot's comment. */
  replies: z.array(
    remarkSchema.extend({
      aside: z.boolean().optional(),
      passing: z.boolean().optional(),
      relayed: z.boolean().optional(),
    }),
  ),
  /** A reply, or the question that one answered, was lost with the store or to retention. Every verdict says so. */
  repliesLost: z.boolean().default(false),
  /** The comments already acted on, since one comment can arrive through several webhooks. */
  heard: z.array(z.string()),
  task: taskSchema.nullable(),
  target: targetSchema.nullable(),
  triage: triageSchema,
  /** On agents, in all rounds, as of the end of the last run. */
  spent: spendSchema,
  tally: tallySchema,
  steps: z.array(stepSchema),
  plan: planSchema.nullable(),
  /** The workflow, or with null the plan, that a person has asked for and the next reading will set up. */
  requestedPlan: z.object({ workflow: z.string().nullable(), split: z.boolean() }).nullable(),
  /** The worker's last question, with its explanation and its choices. */
  question: z.string().nullable(),
  run: runSchema.nullable(),
  runCount: z.number(),
  /** The newest work that is not yet on the branch. */
  checkpoint: checkpointSchema.nullable(),
  audit: auditReportSchema.nullable(),
  delivery: deliverySchema.nullable(),
  /** The answers that the open question offers. */
  choices: z.array(z.string()),
  /** The stage that `resume` goes back to. */
  pausedAt: runSchema.shape.stage.nullable(),
  /** The stage after the worker's that could not finish. A plain `retry` goes on from there. */
  failedAt: z.enum(["audit", "deliver"]).nullable().default(null),
  /** The worker's run that a cancel or a pause cut short, until it has handed in its files. */
  cutShort: z.string().nullable(),
  /** The worker's run that was not over when the store was lost. It, or a later one, may have pushed a checkpoint. */
  lostRun: z.string().nullable().default(null),
  /** A person has said `ack` since it last changed state, so the pings climb no further. */
  acknowledged: z.boolean(),
  confirmed: z.boolean(),
  /** The open issues that it waits for. */
  blockers: z.array(z.string()),
  /** The tools that the worker was denied, and what people have made of that. */
  permissions: permissionsSchema,
  /** The workspace's standing instructions for agents. */
  guidance: z.string(),
  /** When its agent runs of the last hour ended. */
  recentRuns: z.array(z.number()),
  /** Its latest revisions, oldest first. */
  revisions: z.array(z.number()).default([]),
  /** The revision of the memo from which it was last rebuilt. Whatever people did before then was dealt with. */
  recoveredAt: z.number().default(0),
  /** Retention has left only what keeps old events from restarting it, and a new round on its branch. */
  archived: z.boolean(),
});
export type Dispatch = z.infer<typeof dispatchSchema>;

/** Safe in a Redis key, a job id, a git ref and a path. */
export function dispatchIdOf(issue: Pick<Issue, "tracker" | "id">): string {
  const id = issue.id.replace(/[^A-Za-z0-9-]/g, (character) => `_${character.charCodeAt(0).toString(16)}_`);
  return `${issue.tracker}-${id}`;
}

export function trackerOf(dispatchId: string): Issue["tracker"] {
  return issueSchema.shape.tracker.parse(dispatchId.slice(0, dispatchId.indexOf("-")));
}

export function pullRequestOf({
  target,
  delivery,
}: Dispatch): { repo: string; number: number; url: string } | null {
  const url = delivery?.pullRequest;
  return target && url ? { repo: target.repo, number: Number(/\d+$/.exec(url)?.[0]), url } : null;
}

/** A delivery that was stored without its base has it in the audit that passed it. */
export function baseOfDelivery({ delivery, audit }: Dispatch): string | undefined {
  return delivery?.base ?? (audit && audit.commit === delivery?.commit ? audit.base : undefined);
}

/** Every stage after the first starts from these. */
export function assignmentOf({ id, task, target }: Dispatch): { task: Task; target: Target } {
  if (!task || !target) throw new Error(`Dispatch ${id} reached a later stage without having been read.`);
  return { task, target };
}
