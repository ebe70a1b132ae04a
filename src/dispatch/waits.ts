// What a dispatch in the state `waiting` is waiting for, and how each wait ends.
// The dashboard's browser bundle includes this file, so it imports only types.
import type { AuditReport } from "./model/audit-report.js";
import type { Dispatch, Failure, Stage } from "./model/dispatch.js";
import type { Reason } from "./model/reasons.js";

/** What a command does to a wait. The text of a reply or a retry is kept for the worker. */
export type WaitAction =
  /** The work goes on at `resumesAt`. */
  | "resume"
  /** Records the permission that was missing, then resumes. */
  | "grant"
  /** Records that the tools are refused, then resumes. */
  | "deny"
  /** Resumes if the command has text, which goes to the planner or the worker. Refused without text. */
  | "revise"
  /** Turns the work down, and starts a round with fresh attempts. */
  | "new-round"
  /** The held run tries its agent even if that is out of service. */
  | "insist"
  | "keep-waiting"
  | "refuse";

export interface WaitRule {
  /**
   * A person ends the first four: with an `answer` (their next comment, which need not name the bot), an `approval`
   * or its refusal, `resume`, or a `fix` to a step, a key or the base branch. The others end by themselves.
   */
  endedBy: "answer" | "approval" | "resume" | "fix" | "blocker" | "provider" | "new-day";
  approve: "grant" | "refuse";
  reply: WaitAction;
  retry: WaitAction;
  resumesAt: "read" | "asking-step" | "next-step" | "audit" | "interrupted-stage" | "held-run";
  /** Whether the memo on the issue holds enough to go on waiting after Redis is lost. */
  inMemo: boolean;
}

// prettier-ignore
export const WAITS = {
  question:            { endedBy: "answer",   approve: "refuse", reply: "resume",       retry: "resume",    resumesAt: "asking-step",       inMemo: true },
  ambiguous_repo:      { endedBy: "answer",   approve: "refuse", reply: "resume",       retry: "resume",    resumesAt: "read",              inMemo: true },
  confirmation_needed: { endedBy: "approval", approve: "grant",  reply: "keep-waiting", retry: "refuse",    resumesAt: "read",              inMemo: true },
  plan_approval:       { endedBy: "approval", approve: "grant",  reply: "revise",       retry: "revise",    resumesAt: "next-step",         inMemo: false },
  permission_needed:   { endedBy: "approval", approve: "grant",  reply: "deny",         retry: "deny",      resumesAt: "asking-step",       inMemo: false },
  approval_needed:     { endedBy: "approval", approve: "grant",  reply: "new-round",    retry: "new-round", resumesAt: "audit",             inMemo: false },
  paused:              { endedBy: "resume",   approve: "refuse", reply: "keep-waiting", retry: "resume",    resumesAt: "interrupted-stage", inMemo: false },
  step_blocked:        { endedBy: "fix",      approve: "refuse", reply: "revise",       retry: "revise",    resumesAt: "next-step",         inMemo: false },
  base_broken:         { endedBy: "fix",      approve: "refuse", reply: "resume",       retry: "resume",    resumesAt: "interrupted-stage", inMemo: false },
  agent_credentials:   { endedBy: "fix",      approve: "refuse", reply: "keep-waiting", retry: "insist",    resumesAt: "held-run",          inMemo: false },
  agent_unavailable:   { endedBy: "provider", approve: "refuse", reply: "keep-waiting", retry: "insist",    resumesAt: "held-run",          inMemo: false },
  daily_budget:        { endedBy: "new-day",  approve: "refuse", reply: "keep-waiting", retry: "insist",    resumesAt: "held-run",          inMemo: false },
  blocked_by:          { endedBy: "blocker",  approve: "refuse", reply: "keep-waiting", retry: "grant",     resumesAt: "read",              inMemo: false },
} as const satisfies Partial<Record<Reason, WaitRule>>;

export type WaitKind = keyof typeof WAITS;

type WaitWithDetails =
  | { kind: "question"; question: string | null }
  | { kind: "approval_needed"; report: AuditReport | null }
  | { kind: "paused"; stage: Stage }
  | { kind: "base_broken"; stage: Stage; failure: Failure | null }
  | { kind: "blocked_by"; blockers: string[] };
type WaitDetails = WaitWithDetails | { kind: Exclude<WaitKind, WaitWithDetails["kind"]> };

export type Wait = WaitDetails & WaitRule;

/** Null unless the dispatch is `waiting`. */
export function waitOf(dispatch: Dispatch): Wait | null {
  const { state, reason } = dispatch;
  return state === "waiting" && isWaitKind(reason)
    ? { ...WAITS[reason], ...detailsOf(dispatch, reason) }
    : null;
}

function detailsOf(dispatch: Dispatch, kind: WaitKind): WaitDetails {
  const { question, audit, pausedAt, brokenBase, blockers } = dispatch;
  switch (kind) {
    case "question":
      return { kind, question };
    case "approval_needed":
      return { kind, report: audit };
    case "paused":
      return { kind, stage: pausedAt ?? "step" };
    case "base_broken":
      return { kind, stage: brokenBase?.stage ?? "step", failure: brokenBase?.failure ?? null };
    case "blocked_by":
      return { kind, blockers };
    default:
      return { kind };
  }
}

function isWaitKind(reason: Reason | null): reason is WaitKind {
  return reason !== null && reason in WAITS;
}

/** For callers that have only the reason, such as a view or a memo. */
export function waitRuleFor(reason: Reason | null): WaitRule | null {
  return isWaitKind(reason) ? WAITS[reason] : null;
}

export function asksQuestion(reason: Reason | null): boolean {
  return waitRuleFor(reason)?.endedBy === "answer";
}

/** Whether the bot has asked a person for an answer or an approval. */
export function asksPerson(reason: Reason | null): boolean {
  return asksQuestion(reason) || waitRuleFor(reason)?.endedBy === "approval";
}

/** Whether the worker has finished, so that only the audit or the delivery follows the wait. */
export function hasFinishedWorkWaiting(dispatch: Dispatch): boolean {
  const wait = waitOf(dispatch);
  if (!wait || !("stage" in wait)) return wait?.resumesAt === "audit";
  // A pause can interrupt the wait for a broken base.
  const stage = wait.stage === "watch" ? dispatch.brokenBase?.stage : wait.stage;
  return stage === "audit" || stage === "deliver";
}
