import { andThen, type Change, type DecisionContext } from "../../decision.js";
import { hasUnreadReplies } from "../../model/conversation.js";
import type { Dispatch, Failure, Stage } from "../../model/dispatch.js";
import { withFreshSteps } from "../step-list.js";
import { announced, enter, enterAndRun, startRun } from "../transitions.js";

/** No work can be judged on a base that fails its own setup or checks, so the dispatch watches for it to move. */
export function waitForBase(
  before: Dispatch,
  stage: Stage,
  failure: Failure,
  world: DecisionContext,
): Change {
  const dispatch = {
    ...before,
    brokenBase: { failure, stage: stage === "watch" ? (before.brokenBase?.stage ?? stage) : stage },
    round: { ...before.round, baseReported: true },
  };
  const waiting = enter(dispatch, "waiting", world.now, { reason: "base_broken", detail: failure.detail });
  // A broken base holds up every dispatch on its repo, and its owner needs to hear of it only once.
  const pinging = { quiet: before.round.baseReported, cause: `base:${before.target?.repo}:${failure.base}` };
  return andThen(announced(waiting, pinging), (next) => watch(next, world));
}

export function onBaseWatched(dispatch: Dispatch, moved: boolean, world: DecisionContext): Change {
  return moved ? leaveBaseWait(dispatch, world) : watch(dispatch, world);
}

export function leaveBaseWait(waiting: Dispatch, world: DecisionContext): Change {
  const dispatch = { ...waiting, brokenBase: null };
  if (waiting.brokenBase?.stage === "read") return enterAndRun(dispatch, "dispatched", "read", world);
  if (waiting.brokenBase?.stage !== "audit") return enterAndRun(dispatch, "working", "step", world);
  if (hasUnreadReplies(dispatch)) return enterAndRun(withFreshSteps(dispatch), "working", "step", world);
  return enterAndRun(dispatch, "auditing", "audit", world);
}

function watch(dispatch: Dispatch, world: DecisionContext): Change {
  return startRun(dispatch, "watch", world, { delayMs: world.sweepMs });
}
