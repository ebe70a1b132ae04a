import type { Activity, Dispatch, Failure, Stage } from "./model/dispatch.js";
import type { Commanded, EntryPoint, ReportFile } from "./model/events.js";
import type { CiFailure } from "./model/failing-checks.js";
import type { Issue } from "./model/issue.js";
import type { Landing } from "./model/landing.js";
import type { MergeState } from "./model/merge.js";
import type { Reason } from "./model/reasons.js";
import type { RoundEnding } from "./model/reviews.js";

export interface PingOptions {
  quiet?: boolean;
  /** Dispatches with the same cause share one ping. */
  cause?: string;
}

/** An effect carries its own copy of the dispatch, since one event can take the dispatch through several states. */
export type Effect =
  | { kind: "run"; runId: string; stage: Stage; delayMs: number }
  /**
   * The dispatch entered a state: update the status and, unless `quiet`, ping. `repeat` means that it was shown
   * before Redis was lost.
   */
  | ({ kind: "announce"; dispatch: Dispatch; repeat?: boolean } & PingOptions)
  /** Pings the operator although the dispatch may continue. */
  | { kind: "alert"; dispatch: Dispatch; reason: Reason; detail: string; cause: string }
  /** Sends the failed writes again. */
  | { kind: "resend" }
  /** Deletes from the remote the checkpoints of the runs so far, and a merged branch if it is still at `head`. */
  | { kind: "tidy"; repo: string; runCount: number; branch?: { name: string; head: string } }
  /** Reads the pull request again. */
  | { kind: "inspect"; delayMs: number }
  | { kind: "show-merge"; dispatch: Dispatch; merge: MergeState; landing?: Landing }
  | { kind: "show-status"; dispatch: Dispatch; activity?: Activity }
  | {
      kind: "post";
      comment:
        | "work-report"
        | "verdict"
        | "question"
        | "approval"
        | "request"
        | "task-changed"
        | "base-lost"
        | "ci-failing";
      dispatch: Dispatch;
      files?: ReportFile[];
      checks?: CiFailure[];
      /** What the worker wrote before its question, or about the checks that fail. */
      explanation?: string;
      /** The pull request that gets the comment, in place of the issue. */
      place?: Issue;
    }
  /** `issue` is the pull request, and `text` is the worker's. */
  | {
      kind: "thread-reply";
      issue: Issue;
      dispatch: Dispatch;
      thread: string;
      ending: RoundEnding;
      text?: string;
    }
  | { kind: "notice"; dispatch: Dispatch; text: string }
  | {
      kind: "explain";
      topic: "status" | "help";
      issue: Issue;
      dispatch: Dispatch | null;
      session: string | null;
    }
  /** Tells the issue what an operator said elsewhere. `asked` is the request or question that this settles. */
  | {
      kind: "relay";
      issue: Issue;
      by: string;
      entryPoint: EntryPoint;
      verb: Commanded["verb"];
      text: string;
      asked: Reason | null;
      commit: string | null;
    }
  | { kind: "react"; issue: Issue; comment: string }
  | { kind: "escalate"; dispatch: Dispatch; failures: Failure[] }
  | { kind: "answer"; issue: Issue; text: string; from: "service" | "worker"; session: string | null }
  | { kind: "advance-issue"; to: "started" | "delivered" | "merged"; dispatch: Dispatch };

export interface DispatchChange {
  dispatch: Dispatch;
  effects: Effect[];
}

export interface IgnoredReason {
  reason:
    | "already_live"
    | "not_live"
    | "not_dispatched"
    | "stale"
    | "duplicate"
    | "superseded"
    | "bad_command"
    | "nothing_to_approve"
    | "not_now";
  detail: string;
}

export interface Decision {
  dispatch: Dispatch | null;
  effects: Effect[];
  /** Present when the event was not acted on. The dispatch may still have recorded it. */
  ignored?: IgnoredReason;
}

/** The time and the settings, which are all that a decision may use from outside. */
export interface DecisionContext {
  /** On the clock of the dispatch's tracker, like the stamps on what people do there. */
  now: number;
  maxAttempts: number;
  retryDelayMs: number;
  sweepMs: number;
  runsPerHour: number;
  maxFollowUps: number;
  /** The `merge` setting of the dispatch's repo is not `never`. */
  mergesAutomatically: boolean;
  /** The names that a command may use. */
  workflows: string[];
  agents: string[];
  roles: Record<string, { readOnly: boolean; sections: string[] }>;
}

export function ignore(dispatch: Dispatch | null, reason: IgnoredReason["reason"], detail: string): Decision {
  return { dispatch, effects: [], ignored: { reason, detail } };
}

/** Puts effects in front of those that a change already has. */
export function after(effects: Effect[], change: DispatchChange): DispatchChange {
  return { dispatch: change.dispatch, effects: [...effects, ...change.effects] };
}

export function andThen(
  change: DispatchChange,
  next: (dispatch: Dispatch) => DispatchChange,
): DispatchChange {
  return after(change.effects, next(change.dispatch));
}

export function serviceAnswer(issue: Issue, text: string, session: string | null = null): Effect {
  return { kind: "answer", issue, text, from: "service", session };
}

/** Sets fields on each effect's own copy of the dispatch. */
export function withFields(effects: Effect[], fields: Partial<Dispatch>): Effect[] {
  return effects.map((effect) =>
    "dispatch" in effect && effect.dispatch
      ? { ...effect, dispatch: { ...effect.dispatch, ...fields } }
      : effect,
  );
}
