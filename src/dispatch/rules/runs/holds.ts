import { after, type DecisionContext, type DispatchChange, type Effect } from "../../decision.js";
import type { Dispatch, Run } from "../../model/dispatch.js";
import type { AgentUnavailable, RunHeld } from "../../model/events.js";
import { hasEnded } from "../../model/states.js";
import { enter, getStuck, startRun, unchanged, withPingOptions } from "../transitions.js";

/** How many runs in a row a provider may reject. The delays between them grow to an hour. */
const MAX_HANDOVERS = 20;

/** A held run keeps its id and its queued job, which starts it as soon as it can. */
export function onHeld(
  dispatch: Dispatch,
  run: Run,
  { reason, detail, pingOnce }: RunHeld,
  { now }: DecisionContext,
): DispatchChange {
  if (reason === "budget_exhausted") return getStuck(dispatch, { reason, detail }, now);
  if (hasEnded(dispatch.state)) return unchanged(dispatch);
  const ping = pingOnce === null ? { quiet: true } : { cause: pingOnce };
  const waiting = withPingOptions(enter(dispatch, "waiting", now, { reason, detail }), ping);
  return { ...waiting, dispatch: { ...waiting.dispatch, run: { ...run, insist: false } } };
}

/** Costs no attempt and is no failure of the stage. The next run goes to another agent, or is held. */
export function onAgentUnavailable(
  dispatch: Dispatch,
  run: Run,
  { failure, alert }: AgentUnavailable,
  context: DecisionContext,
): DispatchChange {
  // A rejected key does not count towards the limit: the operator has been pinged, and may take any time to fix it.
  const handovers = run.handovers + (alert === undefined ? 1 : 0);
  const { fault: reason, detail } = failure;
  if (handovers > MAX_HANDOVERS) return getStuck(dispatch, { reason, detail }, context.now, [failure]);
  const effects: Effect[] =
    alert === undefined ? [] : [{ kind: "alert", dispatch, reason, detail, cause: alert }];
  return after(effects, startRun(dispatch, run.stage, context, { ...run, handovers }));
}
