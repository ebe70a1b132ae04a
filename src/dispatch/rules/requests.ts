import { type Decision, type DecisionContext, type DispatchChange, ignore } from "../decision.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Edited, Requested, Withdrawn } from "../model/events.js";
import type { Withdrawal } from "../model/issue.js";
import { hasEnded } from "../model/states.js";
import { blankDispatch, happenedAfterEnding, startRound } from "./rounds.js";
import { interrupt } from "./transitions.js";

/** One action, such as opening an issue with an assignee and a label, sends several webhooks within this time. */
const SAME_ACTION_MS = 5000;

const WITHDRAWALS: Record<Withdrawal, string> = {
  unassigned: "The bot was unassigned.",
  unlabelled: "The label was removed.",
  closed: "The issue was closed.",
};

export function onRequested(dispatch: Dispatch | null, event: Requested, context: DecisionContext): Decision {
  if (dispatch && !hasEnded(dispatch.state)) {
    return ignore(noteRenewal(dispatch, event), "already_live", `It is already ${dispatch.state}.`);
  }
  if (dispatch && !isNewRequest(dispatch, event)) {
    return ignore(dispatch, "stale", "The request is not newer than the round that has ended.");
  }
  const known = dispatch ?? blankDispatch(event.issue, event, context);
  return startRound({ ...known, trustedText: event.issueText ?? known.trustedText }, event, context);
}

export function onWithdrawn(dispatch: Dispatch, { cause, at }: Withdrawn): Decision {
  if (at < dispatch.round.at) return ignore(dispatch, "stale", "It happened before the latest request.");
  if (cause === "unlabelled" && dispatch.round.trigger === "assignment") {
    return ignore(dispatch, "not_live", "An assignment started this round, not the label.");
  }
  if (hasEnded(dispatch.state)) {
    return ignore(markWithdrawn(dispatch), "not_live", `It is already ${dispatch.state}.`);
  }
  return withdraw(dispatch, cause, at);
}

export function onEdited(dispatch: Dispatch, { issueText, at }: Edited): Decision {
  if (at < dispatch.editedAt) return ignore(dispatch, "stale", "A later edit has already arrived.");
  const { title, description } = { ...dispatch.trustedText, ...issueText };
  // If the other field is unknown, the next read takes the whole text from the tracker.
  const trustedText = title === undefined || description === undefined ? null : { title, description };
  return { dispatch: { ...dispatch, trustedText, editedAt: at }, effects: [] };
}

/** `at` is on the tracker's clock, so that asking again counts however late the withdrawal was handled. */
export function withdraw(dispatch: Dispatch, cause: Withdrawal, at: number): DispatchChange {
  return interrupt(markWithdrawn(dispatch), "cancelled", at, { reason: cause, detail: WITHDRAWALS[cause] });
}

function isNewRequest(ended: Dispatch, { at }: Requested): boolean {
  const sameAction = !ended.round.withdrawn && at < ended.round.at + SAME_ACTION_MS;
  return !sameAction && happenedAfterEnding(ended, at);
}

/** Moves the round's time to a repeated request, so that an earlier unassignment that arrives late is stale. */
function noteRenewal(dispatch: Dispatch, { trigger, at }: Requested): Dispatch {
  const { round } = dispatch;
  return trigger === round.trigger && at > round.at ? { ...dispatch, round: { ...round, at } } : dispatch;
}

function markWithdrawn(dispatch: Dispatch): Dispatch {
  return { ...dispatch, round: { ...dispatch.round, withdrawn: true } };
}
