// What is stored about the merge of a pull request, and what is read to decide on it.
import { z } from "zod";
import { GRADES } from "./grade.js";
import { landingSchema } from "./landing.js";

const groundSchema = landingSchema.shape.ground.unwrap();
/** Why the service may merge a commit. */
export type MergeGround = z.infer<typeof groundSchema>;

const saidSchema = z.object({ by: z.string(), at: z.number() });
const onBaseSchema = z.object({ commit: z.string(), base: z.string() });

/** About one commit of the pull request. A new commit starts afresh, except that a stop stays. */
export const mergeStateSchema = z.object({
  commit: z.string(),
  /** When the service first knew of `commit`. A command from before then was about another. */
  since: z.number(),
  /** The commits that the service caught up with the base to make `commit`. Their approvals count for it. */
  earlier: z.array(z.string()),
  /** Set if the pass rests on a recheck, after a person's push or `audit`. `pass` is null unless that has passed. */
  recheck: z.object({ pass: z.object({ base: z.string(), grade: z.enum(GRADES) }).nullable() }).optional(),
  /** The pull request was given another base after the pass. */
  retargeted: z.boolean().optional(),

  phase: z.enum(["waiting", "delayed", "queued", "handed-over"]),
  ground: groundSchema.nullable(),
  /** What keeps it waiting, a sentence each. */
  reasons: z.array(z.string()),
  /** The pull request has the comment about its merge. */
  shown: z.boolean(),
  command: saidSchema.optional(),
  stop: saidSchema.optional(),
  /** Why it left the queue. Only `merge` puts it back. */
  failure: z.string().optional(),
  /** It waits while the base is at `commit`, because of a failure that is not this change's fault. */
  redBase: z.object({ commit: z.string(), why: z.string() }).optional(),
  /** Before an unreviewed merge. `dueAt` is null until the comment that announces it has been written. */
  delay: z.object({ id: z.string(), ms: z.number(), dueAt: z.number().nullable() }).optional(),

  /** The trees that passed the checks and the exam. */
  trees: z.array(z.string()),
  /** How many runs have ended without a merge since it joined the queue. */
  tries: z.number(),
  /** Set once the host may have been asked to merge. `leftAt` is set if the pull request left the queue after that. */
  call: z.object({ ground: groundSchema, leftAt: z.number().optional() }).optional(),
  /** The host has refused to merge a branch that is behind its base. */
  mustCatchUp: z.boolean().optional(),
  /** A checked merge of the base into `commit`, stored before it is pushed so that it is never taken for a person's. */
  catchUp: onBaseSchema.optional(),
  /** After a catch-up, it stays at the head of the queue until then while the host's CI runs. */
  keepsTurnUntil: z.number().optional(),
  /** The latest commit that the host's own queue wanted checked. */
  group: onBaseSchema.optional(),
});
export type MergeState = z.infer<typeof mergeStateSchema>;

/** What the config, the host and the tracker say now. */
export interface MergeConditions {
  setting: "never" | "approved" | "proven";
  delayMs: number;
  head: string;
  /** The commits that authorised people have approved. */
  approved: string[];
  /** The names of those who ask for changes. */
  requestsForChanges: string[];
  draft: boolean;
  /** Without those that the config ignores. */
  checks: { failing: string[]; pending: string[] };
  unmetRules: string[];
  mustCatchUp: boolean;
  hostQueue: { entered: boolean; group: { commit: string; base: string } | null } | null;
  /** The phase that the dispatch had before the host was read. */
  phase: MergeState["phase"];
  issue: "stands" | "withdrawn" | "changed";
  /** Read only while the base is known to be red. */
  baseTip: string | null;
  /** Null unless the setting is `proven`. */
  unreviewed: { byTeam: boolean; suspended: boolean; changesDependencies: boolean; pushedTo: boolean } | null;
}

/** A merge as the host reports it. `tree` is null if nobody needed it. */
export interface SeenMerge {
  head: string;
  commit: string;
  tree: string | null;
}

/** How a run of the `merge` stage ended, unless the pull request was merged. */
export type MergeRunResult =
  /** The next run may ask the host. There is no tree if the host has its own queue. */
  | { kind: "checked"; tree: string | null; catchUp?: { commit: string; base: string } }
  | { kind: "caught-up" }
  | { kind: "not-yet" | "must-catch-up" | "handed-over" }
  | { kind: "held"; conditions: MergeConditions }
  | { kind: "refused"; reason: string }
  /** `evidence` goes to the worker, as a comment with this id. */
  | { kind: "broken"; id: string; summary: string; evidence: string }
  | { kind: "base-red"; commit: string; why: string }
  | { kind: "group-checked"; tree: string };
