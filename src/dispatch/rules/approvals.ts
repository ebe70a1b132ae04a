import type { Change, Decision, DecisionContext } from "../decision.js";
import { isSince } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Commanded } from "../model/events.js";
import { onApproved } from "./auditing.js";
import { refuse } from "./refusal.js";
import { enterAndRun } from "./transitions.js";
import { proceed } from "./working.js";

const REQUESTS: Dispatch["reason"][] = [
  "approval_needed",
  "permission_needed",
  "confirmation_needed",
  "plan_approval",
];

export function approve(dispatch: Dispatch, command: Commanded, world: DecisionContext): Decision {
  if (!REQUESTS.includes(dispatch.reason))
    return refuse(dispatch, command, "nothing_to_approve", "Nothing is waiting for approval.");
  if (command.via === "comment" && !isSince(command.at, dispatch.waitingSince))
    return refuse(
      dispatch,
      command,
      "stale",
      "That was written before this approval was asked for, so it does not cover it.",
    );
  if (dispatch.reason === "plan_approval")
    return proceed(
      { ...dispatch, course: dispatch.course && { ...dispatch.course, unapproved: false } },
      world,
    );
  if (dispatch.reason === "permission_needed")
    return settlePermission(dispatch, /^always\b/i.test(command.text) ? "always" : "once", world);
  if (dispatch.reason === "approval_needed" && dispatch.audit)
    return onApproved(dispatch, dispatch.audit, world);
  // The issue may have changed while it waited.
  return enterAndRun({ ...dispatch, confirmed: true }, "dispatched", "read", world);
}

export function settlePermission(
  dispatch: Dispatch,
  answer: "once" | "always" | "refused",
  world: DecisionContext,
): Change {
  const { asked, [answer]: earlier } = dispatch.permissions;
  const permissions = { ...dispatch.permissions, asked: [], [answer]: [...earlier, ...asked] };
  return enterAndRun({ ...dispatch, permissions }, "working", "step", world);
}
