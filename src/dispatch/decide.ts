import { type Decision, type DecisionContext, type Effect, ignore } from "./decision.js";
import type { Dispatch } from "./model/dispatch.js";
import type { Event } from "./model/events.js";
import { onCommanded } from "./rules/commands.js";
import { onRemarked } from "./rules/commands/replies.js";
import { onPullInspected } from "./rules/pull-request.js";
import { onRecovered, wasDealtWith } from "./rules/recovery.js";
import { onEdited, onRequested, onWithdrawn } from "./rules/requests.js";
import { revised } from "./rules/revisions.js";
import { onRunEvent } from "./rules/runs.js";
import { withTally } from "./rules/tallying.js";
import { onUpkeep } from "./rules/upkeep.js";

/** The one door through which a dispatch changes. It reads no clock, network or disk. */
export function decide(dispatch: Dispatch | null, event: Event, world: DecisionContext): Decision {
  if (dispatch && wasDealtWith(dispatch, event))
    return ignore(dispatch, "stale", "It is older than what the issue shows.");
  const routed = route(dispatch, event, world);
  const decision =
    "session" in event && event.session ? followInSession(routed, event.session, event.guidance) : routed;
  if (!decision.dispatch || decision.dispatch === dispatch || decision.ignored) return decision;
  const updated = {
    ...decision,
    dispatch: revised(dispatch, decision.dispatch, decision.effects, world.now),
  };
  return withTally(dispatch, event, updated, world.now);
}

function route(dispatch: Dispatch | null, event: Event, world: DecisionContext): Decision {
  if (event.type === "requested") return onRequested(dispatch, event, world);
  if (event.type === "commanded") return onCommanded(dispatch, event, world);
  if (event.type === "recovered") return onRecovered(dispatch, event, world);
  if (!dispatch) return ignore(null, "not_dispatched", "The issue was never dispatched.");
  if (event.type === "withdrawn") return onWithdrawn(dispatch, event);
  if (event.type === "edited") return onEdited(dispatch, event);
  if (event.type === "remarked") return onRemarked(dispatch, event);
  if (event.type === "pull-inspected") return onPullInspected(dispatch, event, world);
  return "runId" in event ? onRunEvent(dispatch, event, world) : onUpkeep(dispatch, event, world);
}

/** Whatever came of the event, a session that is left without an answer shows as unresponsive. */
function followInSession(decision: Decision, session: string, guidance?: string): Decision {
  if (!decision.dispatch) return decision;
  const dispatch = { ...decision.dispatch, session, guidance: guidance ?? decision.dispatch.guidance };
  const effects = decision.effects.map((effect): Effect =>
    "dispatch" in effect && effect.dispatch
      ? { ...effect, dispatch: { ...effect.dispatch, session } }
      : effect,
  );
  if (!effects.some(({ kind }) => kind === "announce")) effects.push({ kind: "show-status", dispatch });
  return { ...decision, dispatch, effects };
}
