import { andThen, type DecisionContext, type DispatchChange } from "../../decision.js";
import { hasUnreadReplies } from "../../model/conversation.js";
import type { Dispatch, Failure, Stage } from "../../model/dispatch.js";
import { withFreshSteps } from "../step-list.js";
import { enter, enterAndRun, startRun, withPingOptions } from "../transitions.js";

/** No work can be judged on a base that fails its own setup or checks, so the dispatch watches for it to move. */
export function waitForBase(
  before: Dispatch,
  stage: Stage,
  failure: Failure,
  context: DecisionContext,
): DispatchChange {
  const dispatch = {
    ...before,
    brokenBase: { failure, stage: stage === "watch" ? (before.brokenBase?.stage ?? stage) : stage },
    round: { ...before.round, baseReported: true },
  };
  const waiting = enter(dispatch, "waiting", context.now, { reason: "base_broken", detail: failure.detail });
  // A broken base affects every dispatch on its repo, so they share one ping.
  const ping = { quiet: before.round.baseReported, cause: `base:${before.target?.repo}:${failure.base}` };
  return andThen(withPingOptions(waiting, ping), (next) => watch(next, context));
}

export function onBaseWatched(dispatch: Dispatch, moved: boolean, context: DecisionContext): DispatchChange {
  return moved ? leaveBaseWait(dispatch, context) : watch(dispatch, context);
}

export function leaveBaseWait(waiting: Dispatch, context: DecisionContext): DispatchChange {
  const dispatch = { ...waiting, brokenBase: null };
  if (waiting.brokenBase?.stage === "read") return enterAndRun(dispatch, "dispatched", "read", context);
  if (waiting.brokenBase?.stage !== "audit") return enterAndRun(dispatch, "working", "step", context);
  if (hasUnreadReplies(dispatch)) return enterAndRun(withFreshSteps(dispatch), "working", "step", context);
  return enterAndRun(dispatch, "auditing", "audit", context);
}

function watch(dispatch: Dispatch, context: DecisionContext): DispatchChange {
  return startRun(dispatch, "watch", context, { delayMs: context.sweepMs });
}
