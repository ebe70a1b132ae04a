import { type Decision, type DecisionContext, ignore, withFields } from "./decision.js";
import type { Dispatch } from "./model/dispatch.js";
import type { Event } from "./model/events.js";
import { onCommanded } from "./rules/commands.js";
import { onOutsiderCommented } from "./rules/commands/include.js";
import { onCommentAdded } from "./rules/commands/replies.js";
import { onMergeAnnounced, withMerging } from "./rules/merging.js";
import { onPullInspected } from "./rules/pull-request.js";
import { onRecovered, predatesRecovery } from "./rules/recovery.js";
import { onEdited, onRequested, onWithdrawn } from "./rules/requests.js";
import { withReviews } from "./rules/reviews.js";
import { withNextRevision } from "./rules/revisions.js";
import { onRunEvent } from "./rules/runs.js";
import { withTally } from "./rules/tallying.js";
import { onUpkeep } from "./rules/upkeep.js";

/** Every change to a dispatch is decided here. Reads no clock, network or disk. */
export function decide(dispatch: Dispatch | null, event: Event, context: DecisionContext): Decision {
  if (dispatch && predatesRecovery(dispatch, event))
    return ignore(dispatch, "stale", "This was handled before the dispatch was recovered from its issue.");
  const reviewed = withReviews(dispatch, event, route(dispatch, event, context), context);
  const routed = withMerging(dispatch, event, reviewed, context);
  const decision =
    "session" in event && event.session ? attachSession(routed, event.session, event.guidance) : routed;
  if (!decision.dispatch || decision.dispatch === dispatch || decision.ignored) return decision;
  // `updatedAt` times an agent session's heartbeat, so progress that the session is not sent must not move it.
  if (event.type === "run-tracked" && !event.activity) return decision;
  const revised = withNextRevision(dispatch, decision.dispatch, decision.effects, context.now);
  return withTally(dispatch, event, { ...decision, dispatch: revised }, context.now);
}

function route(dispatch: Dispatch | null, event: Event, context: DecisionContext): Decision {
  if (event.type === "requested") return onRequested(dispatch, event, context);
  if (event.type === "commanded") return onCommanded(dispatch, event, context);
  if (event.type === "recovered") return onRecovered(dispatch, event, context);
  if (!dispatch) return ignore(null, "not_dispatched", "The issue was never dispatched.");
  if (event.type === "withdrawn") return onWithdrawn(dispatch, event);
  if (event.type === "edited") return onEdited(dispatch, event);
  if (event.type === "remarked") return onCommentAdded(dispatch, event);
  if (event.type === "outsider-commented") return onOutsiderCommented(dispatch, event);
  if (event.type === "pull-inspected") return onPullInspected(dispatch, event, context);
  if (event.type === "merge-announced") return onMergeAnnounced(dispatch, event, context.now);
  return "runId" in event ? onRunEvent(dispatch, event, context) : onUpkeep(dispatch, event, context);
}

/** The tracker shows an unanswered session as unresponsive, so even an ignored event sends it the status. */
function attachSession(decision: Decision, session: string, guidance?: string): Decision {
  if (!decision.dispatch) return decision;
  const dispatch = { ...decision.dispatch, session, guidance: guidance ?? decision.dispatch.guidance };
  const effects = withFields(decision.effects, { session });
  if (!effects.some(({ kind }) => kind === "announce")) effects.push({ kind: "show-status", dispatch });
  return { ...decision, dispatch, effects };
}
