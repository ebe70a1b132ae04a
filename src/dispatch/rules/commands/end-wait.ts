// Carries out the actions that the table in dispatch/waits.ts names.
import { type Decision, type DecisionContext, type DispatchChange, ignore } from "../../decision.js";
import { predates } from "../../model/conversation.js";
import type { Dispatch, Stage } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { readySteps } from "../../model/steps.js";
import { type Wait, type WaitAction, waitOf } from "../../waits.js";
import { continueAfterApproval, withFindingsApproved } from "../runs/auditing.js";
import { leaveBaseWait } from "../runs/broken-base.js";
import { proceed } from "../runs/working.js";
import { enterAndRun, unchanged } from "../transitions.js";

export function approve(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const wait = waitOf(dispatch);
  if (!wait || wait.approve === "refuse")
    return ignore(dispatch, "nothing_to_approve", "Nothing is waiting for approval.");
  if (predates(command, dispatch.waitingSince)) {
    const detail = "That was written before this approval was asked for, so it does not cover it.";
    return ignore(dispatch, "stale", detail);
  }
  return actOnWait(dispatch, wait, wait.approve, command, context);
}

/** `reply` and `retry` start a new round themselves, where the table asks for one. */
export function actOnWait(
  dispatch: Dispatch,
  wait: Wait,
  action: Exclude<WaitAction, "new-round">,
  command: Commanded,
  context: DecisionContext,
): Decision {
  switch (action) {
    case "resume":
      return resumeWork(dispatch, wait, context);
    case "grant":
      return resumeWork(withGrant(dispatch, wait, command), wait, context);
    case "deny":
      // A comment from before the request denies nothing. The worker reads it, and may ask again.
      if (predates(command, dispatch.waitingSince)) return resumeWork(dispatch, wait, context);
      return resumeWork(withTools(dispatch, "refused"), wait, context);
    case "revise":
      if (command.text === "") return refuseWithHint(dispatch, wait);
      // With every step blocked, the text is only kept for later.
      return wait.kind === "step_blocked" && readySteps(dispatch.steps).length === 0
        ? unchanged(dispatch)
        : resumeWork(dispatch, wait, context);
    case "insist":
      return unchanged({ ...dispatch, run: dispatch.run && { ...dispatch.run, insist: true } });
    case "keep-waiting":
      return unchanged(dispatch);
    case "refuse":
      return refuseWithHint(dispatch, wait);
  }
}

export function resumeWork(dispatch: Dispatch, wait: Wait, context: DecisionContext): DispatchChange {
  switch (wait.resumesAt) {
    case "read":
      return enterAndRun(dispatch, "dispatched", "read", context);
    case "asking-step":
      return enterAndRun(dispatch, "working", "step", context);
    case "next-step":
      return proceed(dispatch, context);
    case "audit":
      return continueAfterApproval(dispatch, context);
    case "interrupted-stage":
      return wait.kind === "paused"
        ? unpause(dispatch, wait.stage, context)
        : leaveBaseWait(dispatch, context);
    case "held-run":
      // The run's job is still queued, and starts it when an agent or the budget allows.
      return unchanged(dispatch);
  }
}

function unpause(paused: Dispatch, stage: Stage, context: DecisionContext): DispatchChange {
  const dispatch = { ...paused, pausedAt: null };
  // A reply during the pause may have added a planner step, which runs before the split.
  if (stage === "split") return proceed(dispatch, context);
  if (stage === "watch") return leaveBaseWait(dispatch, context);
  if (stage === "read" || stage === "publish") return enterAndRun(dispatch, "dispatched", stage, context);
  return enterAndRun(dispatch, stage === "step" ? "working" : "auditing", stage, context);
}

function withGrant(dispatch: Dispatch, wait: Wait, { text }: Commanded): Dispatch {
  switch (wait.kind) {
    case "confirmation_needed":
      return { ...dispatch, confirmed: true };
    case "plan_approval":
      return { ...dispatch, plan: dispatch.plan && { ...dispatch.plan, unapproved: false } };
    case "permission_needed":
      return withTools(dispatch, /^always\b/i.test(text) ? "always" : "once");
    case "approval_needed":
      return wait.report ? withFindingsApproved(dispatch, wait.report) : dispatch;
    case "blocked_by":
      return { ...dispatch, round: { ...dispatch.round, unblocked: true } };
    default:
      throw new Error(`The wait ${wait.kind} has nothing to grant.`);
  }
}

/** Moves the tools that the worker asked for to one of the lists of answers. */
function withTools(dispatch: Dispatch, answer: "once" | "always" | "refused"): Dispatch {
  const { asked, [answer]: earlier } = dispatch.permissions;
  return {
    ...dispatch,
    permissions: { ...dispatch.permissions, asked: [], [answer]: [...earlier, ...asked] },
  };
}

function refuseWithHint(dispatch: Dispatch, { endedBy }: Wait): Decision {
  const hint =
    endedBy === "approval"
      ? "The work is waiting for approval. Say approve to continue."
      : `${dispatch.detail} Say step retry or step skip, with its name.`;
  return ignore(dispatch, "not_now", hint);
}
