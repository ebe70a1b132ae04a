import { z } from "zod";
import { auditReportSchema, checkpointSchema } from "./audit-report.js";
import { failingCheckSchema } from "./failing-checks.js";
import {
  commentLinkSchema,
  type Issue,
  issueSchema,
  issueTextSchema,
  personSchema,
  type Task,
  taskCommentSchema,
  taskSchema,
  triggerSchema,
} from "./issue.js";
import { landingSchema } from "./landing.js";
import { mergeStateSchema } from "./merge.js";
import { faultSchema, obstacleSchema, reasonSchema } from "./reasons.js";
import { refusedHostSchema } from "./refused-hosts.js";
import { openReviewSchema } from "./reviews.js";
import { stateSchema } from "./states.js";
import { planSchema, readySteps, stepSchema } from "./steps.js";
import { tallySchema } from "./tally.js";
import { triageSchema } from "./triage.js";
import { spendSchema } from "./usage.js";

const failureSchema = z.object({
  fault: faultSchema,
  detail: z.string(),
  output: z.string(),
  /** For `base_broken`: the broken commit of the base. */
  base: z.string().optional(),
  /** The run's node died, so this is not a failure of the stage itself. */
  lost: z.boolean().optional(),
  /** For `workflow_permission`, the part of the work that the remote refused. */
  patch: z.string().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

export const activitySchema = z.object({ tool: z.string().nullable(), text: z.string() });
export type Activity = z.infer<typeof activitySchema>;

const outageSchema = z.object({
  since: z.number(),
  lastTry: z.number(),
  tries: z.number(),
  pinged: z.boolean(),
  /** The text for the status. Null once an agent has started. */
  detail: z.string().nullable(),
});

const runSchema = z.object({
  /** The fence: a result that names any other run changes nothing. */
  id: z.string(),
  stage: z.enum(["read", "step", "audit", "deliver", "watch", "publish", "recheck", "split", "merge"]),
  started: z.boolean(),
  /** How the earlier runs of this stage failed, oldest first. */
  failures: z.array(failureSchema),
  /** How many earlier runs of this stage an agent's provider rejected. */
  handovers: z.number(),
  /** How many earlier runs of this stage a shutdown cut short. */
  interruptions: z.number().default(0),
  /** The outage that this stage is waiting out. */
  outage: outageSchema.optional(),
  /** A person has asked for a try although the agent is out of service. */
  insist: z.boolean(),
  /** The agent's latest thought or tool call. */
  activity: activitySchema.optional(),
  /** The slow work that is under way, such as a check. `since` is by the clock of the run's node. */
  running: z.array(z.object({ label: z.string(), since: z.number() })).optional(),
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
  /** Who asked for the round. An escalation mentions this person. */
  by: personSchema,
  at: z.number(),
  /** The request has been withdrawn, so another one counts as new however soon it comes. */
  withdrawn: z.boolean(),
  maxAttempts: z.number(),
  /** How often the work went back because the branch or its base had moved, or the task had changed. */
  setbacks: z.number(),
  /** What other commits have done to the work since the last verdict. The next verdict reports it. */
  obstacles: z.array(obstacleSchema).optional(),
  /** Whether anyone has been pinged about a broken base. */
  baseReported: z.boolean(),
  /** A person has said to start although other issues block this one. */
  unblocked: z.boolean().optional(),
  /**
   * The read stage found the pull request merged. Closing the issue would cancel this round, so that happens only
   * if the round is undone.
   */
  foundMerged: z.boolean().optional(),
  /** The task has changed since the worker last finished. */
  taskChanged: z.boolean().optional(),
  refusedHosts: z.array(refusedHostSchema).optional(),
  /** A step has started in this round. */
  begun: z.boolean().optional(),
  /** A person has chosen the steps, so no default step is added if none is left to run. */
  steered: z.boolean().optional(),
  /** The pull request on which the round was asked for, and where its answer or verdict belongs. */
  place: issueSchema.optional(),
  /** The attempts that have been reported so far. */
  attempts: z.array(
    z.object({
      report: z.string(),
      commit: z.string().nullable(),
      gaps: z.array(z.string()),
      fingerprint: z.string().optional(),
      /** The report was lost with Redis. */
      lost: z.boolean().optional(),
    }),
  ),
});
export type Round = z.infer<typeof roundSchema>;

const deliverySchema = z.object({
  branch: z.string(),
  pullRequest: z.string().nullable(),
  state: z.enum(["open", "merged", "closed"]),
  /** A person published the work although it had not passed. */
  unpassed: z.boolean().optional(),
  /** The commit that the service last pushed. */
  commit: z.string().optional(),
  /** The commit of the base that the delivered commit is built on. */
  base: z.string().optional(),
  /** The branch holds commits that were removed from its base, so no pass is valid until a round has rebuilt it. */
  baseLost: z.boolean().optional(),
  /** The branch holds a commit that a person pushed. */
  pushedTo: z.boolean().optional(),
  /** The tips that the branch has had, oldest first. */
  heads: z.array(z.string()),
  /** The reviews, failures and conflicts that have been acted on. */
  heard: z.array(z.string()),
  /** How many rounds those have started since a person last said `retry`. */
  followUps: z.number(),
  failing: z.array(failingCheckSchema).optional(),
});
export type Delivery = z.infer<typeof deliverySchema>;

const permissionsSchema = z.object({
  asked: z.array(z.string()),
  /** `once` is granted for the next run, `always` for the whole dispatch, and `refused` is denied for the round. */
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

const replySchema = taskCommentSchema.extend({
  /** Not addressed to the bot, so it starts no run. */
  aside: z.boolean().optional(),
  /** Matters only until the next delivery, as a CI failure does. */
  passing: z.boolean().optional(),
  /** An operator's reply, which can be read back from the bot's comment. */
  relayed: z.boolean().optional(),
});

const beforeReplySchema = z.object({
  state: stateSchema,
  reason: reasonSchema.nullable(),
  detail: z.string().nullable(),
  round: roundSchema,
  attempt: z.number(),
  /** The id of the reply about failing CI, if nothing else started the round. */
  ciReply: z.string().optional(),
  /** Kept if the round has moved to a new branch. */
  left: z
    .object({
      target: targetSchema.nullable(),
      delivery: deliverySchema.nullable(),
      audit: auditReportSchema.nullable(),
      checkpoint: checkpointSchema.nullable(),
    })
    .optional(),
});

const proposalSchema = z.object({ title: z.string(), description: z.string() });
/** The worker's words for the whole change, as the pull request gives them. */
export type Proposal = z.infer<typeof proposalSchema>;

/** Everything known about one issue. This is the stored format: a new field needs a default. */
export const dispatchSchema = z.object({
  // Identity
  id: z.string(),
  issue: issueSchema,
  createdAt: z.number(),
  updatedAt: z.number(),
  /** The id of the tracker's agent session that shows this dispatch. */
  session: z.string().nullable(),

  // State
  state: stateSchema,
  reason: reasonSchema.nullable(),
  detail: z.string().nullable(),
  endedAt: z.number().nullable(),
  /** A person has said `ack` since the last change of state, so the escalation goes no further. */
  acknowledged: z.boolean(),
  /** Retention has left only what is needed to ignore old events and to start a round on the same branch. */
  archived: z.boolean(),

  // The task
  task: taskSchema.nullable(),
  /** The issue's text as an authorised person last saw it. */
  trustedText: issueTextSchema.nullable(),
  /** Replaces `trustedText` once retention or a loss of Redis has removed it. */
  textDigest: z.string().nullable().default(null),
  /** When the latest edit was made, since edits can arrive out of order. */
  editedAt: z.number(),
  /** What people have said since the trigger. */
  replies: z.array(replySchema),
  /** A reply, or the question that it answered, was lost with Redis or to retention. Every verdict says so. */
  repliesLost: z.boolean().default(false),
  reviews: z.array(openReviewSchema).optional(),
  /** The outsider's comment that the status links to, and how many it has linked to since the last `include`. */
  outsiderComment: commentLinkSchema.extend({ updates: z.number() }).optional(),
  /** The comments already acted on, since one comment can arrive through several webhooks. */
  heard: z.array(z.string()),
  /** The workspace's general instructions for agents. */
  guidance: z.string(),
  target: targetSchema.nullable(),
  triage: triageSchema,

  // The round and its steps
  round: roundSchema,
  attempt: z.number(),
  /** The state before the reply that started this round. Restored if the reply needs only an answer. */
  beforeReply: beforeReplySchema.nullable(),
  steps: z.array(stepSchema),
  plan: planSchema.nullable(),
  /** What a person has asked the next read stage to set up. A null `workflow` asks for a plan. */
  requestedPlan: z.object({ workflow: z.string().nullable(), split: z.boolean() }).nullable(),

  // Runs
  run: runSchema.nullable(),
  runCount: z.number(),
  /** The audit or the delivery that could not finish. A plain `retry` resumes there. */
  failedAt: z.enum(["audit", "deliver"]).nullable().default(null),
  /** The worker's run that a cancel or a pause interrupted, until it has submitted its files. */
  cutShort: z.string().nullable(),
  /** When the agent runs of the last hour ended, for the loop breaker. */
  recentRuns: z.array(z.number()),

  // Waits. `waitOf` in waits.ts tells which of these apply.
  /** When the latest wait began. An earlier comment does not answer it. */
  waitingSince: z.number(),
  /** The worker's last question, with its explanation and its choices. */
  question: z.string().nullable(),
  /** The answers that the open question offers. */
  choices: z.array(z.string()),
  /** The stage that `resume` goes back to. */
  pausedAt: runSchema.shape.stage.nullable(),
  /** How the base failed, and the stage to go back to when it moves. */
  brokenBase: z.object({ failure: failureSchema, stage: runSchema.shape.stage }).nullable(),
  /** The open issues that block this one. */
  blockers: z.array(z.string()),

  // What people have allowed
  /** A person has confirmed that work may start. */
  confirmed: z.boolean(),
  /** The tools that the worker asked for, and the answers. */
  permissions: permissionsSchema,
  /** The digests of the findings that a person has approved. */
  approvals: z.array(z.string()),

  // Results
  /** The newest work that is not yet on the branch. */
  checkpoint: checkpointSchema.nullable(),
  proposal: proposalSchema.optional(),
  audit: auditReportSchema.nullable(),
  delivery: deliverySchema.nullable(),
  /** Set once there is something to know about merging the open pull request. */
  merge: mergeStateSchema.optional(),
  /** The latest merge of a delivery. */
  landing: landingSchema.optional(),
  /** The cost of agents in all rounds, as of the end of the last run. */
  spent: spendSchema,
  tally: tallySchema,

  // Recovery after a loss of Redis
  /** The latest revisions, oldest first. */
  revisions: z.array(z.number()).default([]),
  /** The revision of the memo from which the dispatch was last rebuilt. Earlier requests have been handled. */
  recoveredAt: z.number().default(0),
  /** The worker's run that was under way when Redis was lost. It, or a later run, may have pushed a checkpoint. */
  lostRun: z.string().nullable().default(null),
});
export type Dispatch = z.infer<typeof dispatchSchema>;

/** Safe in a Redis key, a job id, a git ref and a path. */
export function dispatchIdOf(issue: Pick<Issue, "tracker" | "id">): string {
  const id = issue.id.replace(/[^A-Za-z0-9-]/g, (character) => `_${character.charCodeAt(0).toString(16)}_`);
  return `${issue.tracker}-${id}`;
}

export function trackerOf(dispatchId: string): Issue["tracker"] {
  return dispatchId.slice(0, dispatchId.indexOf("-"));
}

export function pullRequestOf({
  target,
  delivery,
}: Dispatch): { repo: string; number: number; url: string } | null {
  const url = delivery?.pullRequest;
  return target && url ? { repo: target.repo, number: pullNumberIn(url), url } : null;
}

/** The name under which a pull request is indexed. Some hosts give an issue the same number, so it is not `repo#12`. */
export function pullName(repo: string, number: number): string {
  return `${repo}!${number}`;
}

/** Renaming a repo changes its pull requests' URLs, but not their numbers. */
export function isSamePullRequest(url: string | null | undefined, other: string): boolean {
  return url === other || pullNumberIn(url ?? "") === pullNumberIn(other);
}

function pullNumberIn(url: string): number {
  return Number(/\d+$/.exec(url)?.[0]);
}

/** A delivery that was stored without its base has it in the audit that passed it. */
export function baseOfDelivery({ delivery, audit }: Dispatch): string | undefined {
  return delivery?.base ?? (audit && audit.commit === delivery?.commit ? audit.base : undefined);
}

/** The task and the target, which every stage after `read` needs. */
export function assignmentOf({ id, task, target }: Dispatch): { task: Task; target: Target } {
  if (!task || !target) throw new Error(`Dispatch ${id} reached a later stage without having been read.`);
  return { task, target };
}
