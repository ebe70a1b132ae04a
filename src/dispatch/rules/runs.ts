import { andThen, type Decision, type DecisionContext, type DispatchChange } from "../decision.js";
import type { Checkpoint } from "../model/audit-report.js";
import { callsAgent, type Dispatch, type Failure, type Run, type Stage } from "../model/dispatch.js";
import type { RunEvent, RunFailed, RunStarted } from "../model/events.js";
import { withRefused } from "../model/refused-hosts.js";
import { hasEnded } from "../model/states.js";
import { waitOf } from "../waits.js";
import { onSplit } from "./commands/steering.js";
import { giveUpMerge } from "./merging/queue.js";
import { onMergeRan } from "./merging/runs.js";
import { onPublished, onPullEnded } from "./pull-request.js";
import { withdraw } from "./requests.js";
import {
  onAuditFinished,
  onDelivered,
  onOvertaken,
  onTaskChanged,
  withLandedCommit,
} from "./runs/auditing.js";
import { onBaseWatched, waitForBase } from "./runs/broken-base.js";
import { onAgentUnavailable, onHeld } from "./runs/holds.js";
import { noteOutage, onDeferred, withOutageHidden } from "./runs/outages.js";
import { onTaskRead } from "./runs/reading.js";
import { onSuperseded } from "./runs/superseded.js";
import { onStepFinished, onStepStarted, proceed, showStatusIfPlanned } from "./runs/working.js";
import { withResult } from "./step-list.js";
import { dropSideRun, enter, getStuck, showStatus, startRun, unchanged } from "./transitions.js";

/** How many runs of a stage may fail in a row. Stages without an agent are cheap, so they get more. */
const MAX_RUNS: Record<Stage, number> = {
  read: 6,
  step: 3,
  audit: 3,
  deliver: 6,
  watch: 6,
  publish: 6,
  recheck: 3,
  split: 6,
  merge: 6,
};

/** The stages that each event can come from. */
const SOURCES: Record<RunEvent["type"], readonly Stage[] | "any"> = {
  "run-started": "any",
  "run-failed": "any",
  "run-interrupted": "any",
  "run-deferred": "any",
  "run-delayed": "any",
  "run-held": ["step", "audit", "recheck"],
  "agent-unavailable": ["step", "audit", "recheck"],
  "run-progressed": ["step", "audit"],
  "run-tracked": ["step", "audit", "recheck", "merge"],
  "run-noticed": ["step"],
  "step-settled": ["step"],
  "batch-finished": ["step"],
  split: ["split"],
  published: ["publish"],
  rechecked: ["recheck"],
  "pull-ended": ["deliver", "merge"],
  "merge-ran": ["merge"],
  "task-read": ["read"],
  "step-finished": ["step"],
  "audit-finished": ["audit"],
  overtaken: ["audit", "deliver"],
  "task-changed": ["audit", "deliver"],
  "request-withdrawn": ["deliver"],
  delivered: ["deliver"],
  "base-watched": ["watch"],
};

/** The events that count towards the loop breaker. Rejected and interrupted runs have their own limits. */
const COUNTED: RunEvent["type"][] = [
  "step-finished",
  "batch-finished",
  "audit-finished",
  "rechecked",
  "run-failed",
];

/** A lost node is rarely the stage's fault, but a stage that crashes every node must not repeat for ever. */
const MAX_LOST_RUNS = 10;
/** Ends the repeats when the service is restarted more often than the stage can finish. */
const MAX_INTERRUPTIONS = 20;

const HOUR_MS = 60 * 60 * 1000;

const NODE_LOST: Failure = {
  lost: true,
  fault: "infrastructure",
  detail: "The node that was running it died or lost contact with Redis.",
  output: "",
};

export function onRunEvent(before: Dispatch, event: RunEvent, context: DecisionContext): Decision {
  const { run } = before;
  if (run?.id !== event.runId || !canComeFrom(before, run, event)) {
    return onSuperseded(before, event, context);
  }
  const billed = withRefusedHosts(event.spent ? { ...before, spent: event.spent } : before, event);
  const dispatch =
    callsAgent(before) && COUNTED.includes(event.type) ? withRunCounted(billed, context.now) : billed;
  switch (event.type) {
    case "run-held":
      return onHeld(dispatch, run, event, context);
    case "agent-unavailable":
      return onAgentUnavailable(withCheckpoint(dispatch, event), run, event, context);
    case "run-started":
      return onStarted(dispatch, run, event, context);
    case "run-failed":
      return onFailed(dispatch, run, event, context);
    case "run-interrupted":
      return onInterrupted(withCheckpoint(dispatch, event), run, context);
    case "run-deferred":
      return onDeferred(dispatch, run, event.outage, context);
    case "run-delayed":
      return noteOutage(dispatch, run, event.outage, context);
    case "task-read":
      return onTaskRead(dispatch, event, context);
    case "step-finished":
      return onStepFinished(dispatch, event, context);
    case "step-settled":
      // One of several read-only steps has ended, and the run goes on with the others.
      return showStatusIfPlanned(withResult(dispatch, event.result, context.now));
    case "batch-finished":
      return proceed({ ...dispatch, question: null }, context);
    case "split":
      return onSplit(dispatch, event.issues, context);
    case "audit-finished":
      return onAuditFinished(dispatch, event, context);
    case "task-changed":
      return onTaskChanged(dispatch, event, context);
    case "request-withdrawn":
      return withdraw(dispatch, event.cause, dispatch.round.at);
    case "overtaken":
      return onOvertaken(dispatch, run.stage, event.by, context);
    case "delivered":
      return onDelivered(withLandedCommit(dispatch, event.commit), event.pullRequest, context);
    case "published":
      return andThen(onPublished(dispatch, event), (next) => afterSideRun(next, context));
    case "rechecked":
      // The status comment must drop the grade of the earlier commit. A session would get a second response instead.
      return (dispatch.session === null ? showStatus : unchanged)({ ...dispatch, run: null });
    case "pull-ended":
      return onPullEnded(
        dispatch,
        event.state,
        context,
        run.stage === "merge" ? event.merged?.head : undefined,
      );
    case "merge-ran":
      return onMergeRan(dispatch, event.result, context);
    case "run-progressed": {
      const busy = { ...dispatch, run: { ...run, activity: event.activity } };
      return { dispatch: busy, effects: [{ kind: "show-status", dispatch: busy, activity: event.activity }] };
    }
    case "run-tracked": {
      const { running, activity } = event;
      const busy = { ...dispatch, run: { ...run, running } };
      return { dispatch: busy, effects: activity ? [{ kind: "show-status", dispatch: busy, activity }] : [] };
    }
    case "run-noticed":
      return { dispatch, effects: [{ kind: "notice", dispatch, text: event.text }] };
    case "base-watched":
      return onBaseWatched(dispatch, event.moved, context);
  }
}

/** Only a run that has not started can be held, and a held run has no result until it starts. */
function canComeFrom(dispatch: Dispatch, run: Run, { type }: RunEvent): boolean {
  const sources = SOURCES[type];
  if (sources !== "any" && !sources.includes(run.stage)) return false;
  if (type === "run-held") return !run.started;
  const held = waitOf(dispatch)?.resumesAt === "held-run";
  return !held || type === "run-started" || type === "run-deferred";
}

function onStarted(
  dispatch: Dispatch,
  run: Run,
  event: RunStarted,
  context: DecisionContext,
): DispatchChange {
  // A second start means that the first node lost its lease. It may still be alive, so the run gets a new id.
  if (run.started) return retryOrGiveUp(dispatch, run, NODE_LOST, context, 0);
  const tripped = callsAgent(dispatch) ? tripBreaker(dispatch, context) : null;
  if (tripped) return tripped;
  return andThen(withOutageHidden({ ...dispatch, run: { ...run, started: true } }), (started) => {
    if (run.stage === "step") return onStepStarted(started, event.steps, context);
    const wasHeld = run.stage === "audit" && started.state === "waiting";
    return wasHeld ? enter(started, "auditing", context.now) : unchanged(started);
  });
}

function onInterrupted(dispatch: Dispatch, run: Run, context: DecisionContext): DispatchChange {
  const interruptions = run.interruptions + 1;
  if (interruptions <= MAX_INTERRUPTIONS)
    return startRun(dispatch, run.stage, context, { ...run, interruptions });
  const detail = `The service was shut down ${interruptions} times before this part of the work could finish.`;
  return giveUp(dispatch, run, { fault: "infrastructure", detail, output: "" }, context);
}

function onFailed(before: Dispatch, run: Run, event: RunFailed, context: DecisionContext): DispatchChange {
  const dispatch = withCheckpoint(before, event);
  if (event.permanent) return giveUp(dispatch, run, event.failure, context);
  const earlier = run.failures.filter(({ lost }) => !lost).length;
  const delayMs = event.failure.lost ? 0 : context.retryDelayMs * 2 ** earlier;
  return retryOrGiveUp(dispatch, run, event.failure, context, delayMs);
}

function retryOrGiveUp(
  dispatch: Dispatch,
  run: Run,
  failure: Failure,
  context: DecisionContext,
  delayMs: number,
): DispatchChange {
  const failures = [...run.failures, failure];
  const lost = failures.filter((one) => one.lost).length;
  if (failures.length - lost >= MAX_RUNS[run.stage] || lost >= MAX_LOST_RUNS)
    return giveUp(dispatch, run, failure, context);
  return startRun(dispatch, run.stage, context, { failures, interruptions: run.interruptions, delayMs });
}

function giveUp(dispatch: Dispatch, run: Run, last: Failure, context: DecisionContext): DispatchChange {
  const why = { reason: last.fault, detail: last.detail };
  if (run.stage === "merge") return giveUpMerge(dispatch, last.detail, context.now);
  if (run.stage === "publish" || run.stage === "recheck")
    return andThen(dropSideRun(dispatch, why), (next) => afterSideRun(next, context));
  if (last.fault === "base_broken") return waitForBase(dispatch, run.stage, last, context);
  return getStuck(dispatch, why, context.now, [...run.failures, last]);
}

/** A round that was asked for during a `publish` has been waiting for it. */
function afterSideRun(dispatch: Dispatch, context: DecisionContext): DispatchChange {
  return hasEnded(dispatch.state) ? unchanged(dispatch) : startRun(dispatch, "read", context);
}

function withCheckpoint(dispatch: Dispatch, { checkpoint }: { checkpoint?: Checkpoint }): Dispatch {
  return checkpoint ? { ...dispatch, checkpoint } : dispatch;
}

function withRefusedHosts(dispatch: Dispatch, event: RunEvent): Dispatch {
  if (!event.refusedHosts) return dispatch;
  const refusedHosts = withRefused(dispatch.round.refusedHosts ?? [], event.refusedHosts);
  return { ...dispatch, round: { ...dispatch.round, refusedHosts } };
}

function withRunCounted(dispatch: Dispatch, now: number): Dispatch {
  return { ...dispatch, recentRuns: [...runsInLastHour(dispatch, now), now] };
}

/** Limits the cost of a loop, such as an automation that keeps asking for work from a person's account. */
function tripBreaker(dispatch: Dispatch, { now, runsPerHour }: DecisionContext): DispatchChange | null {
  const runs = runsInLastHour(dispatch, now).length;
  if (runs < runsPerHour) return null;
  const detail = `Agents have run ${runs} times on this issue within an hour, which looks like a loop.`;
  return getStuck(dispatch, { reason: "loop_breaker", detail }, now);
}

function runsInLastHour({ recentRuns }: Dispatch, now: number): number[] {
  return recentRuns.filter((at) => at > now - HOUR_MS);
}
