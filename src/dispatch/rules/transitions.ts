import {
  after,
  andThen,
  type DecisionContext,
  type DispatchChange,
  type PingOptions,
  serviceAnswer,
} from "../decision.js";
import type { Dispatch, Failure, Run, Stage } from "../model/dispatch.js";
import type { Reason } from "../model/reasons.js";
import { hasEnded, type State } from "../model/states.js";
import { asksQuestion } from "../waits.js";

/** Longer than a stopped run may take to save its files. */
const SAVE_FILES_MS = 12_000;

/** After these reasons, a retry goes back to the worker and not to the stage that failed. */
const NEEDS_REWORK: Reason[] = [
  "attempts_exhausted",
  "no_progress",
  "task_unsettled",
  "conflicts",
  "workflow_permission",
  "push_rejected",
];

export interface StateReason {
  reason: Reason;
  detail: string;
}

export function enter(dispatch: Dispatch, state: State, now: number, cause?: StateReason): DispatchChange {
  const next: Dispatch = {
    ...dispatch,
    state,
    reason: cause?.reason ?? null,
    detail: cause?.detail ?? null,
    acknowledged: false,
    steps:
      state === "working"
        ? dispatch.steps
        : dispatch.steps.map((step) => (step.status === "running" ? { ...step, status: "pending" } : step)),
    endedAt: hasEnded(state) ? now : null,
    waitingSince: state === "waiting" ? now : dispatch.waitingSince,
    run: hasEnded(state) || state === "waiting" ? null : dispatch.run,
  };
  return { dispatch: next, effects: [{ kind: "announce", dispatch: next }] };
}

/** For a cancel or a pause, which can come while the worker has files that are not saved yet. */
export function interrupt(dispatch: Dispatch, state: State, now: number, cause: StateReason): DispatchChange {
  return enter(withStepCutShort(dispatch), state, now, cause);
}

export function withStepCutShort(dispatch: Dispatch): Dispatch {
  const { run } = dispatch;
  return run?.stage === "step" && run.started ? { ...dispatch, cutShort: run.id } : dispatch;
}

/** Supersedes whatever run there was. */
export function startRun(
  dispatch: Dispatch,
  stage: Stage,
  { now }: DecisionContext,
  options: Partial<Run> & { delayMs?: number } = {},
): DispatchChange {
  const { failures = [], handovers = 0, interruptions = 0, outage, delayMs = 0 } = options;
  if (dispatch.pullAudit && stage !== "audit" && stage !== "watch")
    throw new Error(
      `Dispatch ${dispatch.id} only audits a pull request, so it cannot run the stage ${stage}.`,
    );
  const runCount = dispatch.runCount + 1;
  // The time keeps the id, and the refs named after it, unique even if the store is ever emptied.
  const id = `${runCount}-${now.toString(36)}`;
  const carried = { failures, handovers, interruptions, ...(outage && { outage }) };
  // Give an interrupted worker time to submit its files. The run starts early when they arrive.
  const waitMs = stage === "step" && dispatch.cutShort ? Math.max(delayMs, SAVE_FILES_MS) : delayMs;
  return {
    dispatch: { ...dispatch, runCount, run: { id, stage, started: false, insist: false, ...carried } },
    effects: [{ kind: "run", runId: id, stage, delayMs: waitMs }],
  };
}

export function enterAndRun(
  dispatch: Dispatch,
  state: State,
  stage: Stage,
  context: DecisionContext,
): DispatchChange {
  return andThen(enter(dispatch, state, context.now), (entered) => startRun(entered, stage, context));
}

export function getStuck(
  dispatch: Dispatch,
  cause: StateReason,
  now: number,
  failures: Failure[] = [],
  retryFrom: Dispatch["failedAt"] = failedAt(dispatch, cause),
): DispatchChange {
  if (hasEnded(dispatch.state)) return dropSideRun(dispatch, cause);
  const stuck = enter({ ...dispatch, failedAt: retryFrom }, "stuck", now, cause);
  return after([{ kind: "escalate", dispatch: stuck.dispatch, failures }], stuck);
}

function failedAt(dispatch: Dispatch, { reason }: StateReason): Dispatch["failedAt"] {
  const stage = dispatch.run?.stage;
  if (stage === "read") return dispatch.failedAt;
  return (stage === "audit" || stage === "deliver") && !NEEDS_REWORK.includes(reason) ? stage : null;
}

/** A `publish` or a `recheck` that fails says so, and leaves the state as it is. */
export function dropSideRun(dispatch: Dispatch, { detail }: StateReason): DispatchChange {
  const what =
    dispatch.run?.stage === "publish" ? "The work was not published." : "The new commits were not audited.";
  return after([serviceAnswer(dispatch.issue, `${what} ${detail}`)], unchanged({ ...dispatch, run: null }));
}

export function ask(
  dispatch: Dispatch,
  cause: StateReason,
  now: number,
  choices: string[] = [],
  explanation?: string,
): DispatchChange {
  const waiting = enter({ ...dispatch, choices }, "waiting", now, cause);
  const comment = asksQuestion(cause.reason) ? "question" : "request";
  return after(
    [{ kind: "post", comment, dispatch: waiting.dispatch, ...(explanation && { explanation }) }],
    waiting,
  );
}

export function unchanged(dispatch: Dispatch): DispatchChange {
  return { dispatch, effects: [] };
}

export function showStatus(dispatch: Dispatch): DispatchChange {
  return { dispatch, effects: [{ kind: "show-status", dispatch }] };
}

export function withPingOptions(change: DispatchChange, ping: PingOptions): DispatchChange {
  const effects = change.effects.map((one) => (one.kind === "announce" ? { ...one, ...ping } : one));
  return { dispatch: change.dispatch, effects };
}
