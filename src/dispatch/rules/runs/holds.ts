import { after, type DecisionContext, type DispatchChange, type Effect } from "../../decision.js";
import type { Dispatch, Run } from "../../model/dispatch.js";
import type { AgentUnavailable, RunHeld } from "../../model/events.js";
import { hasEnded } from "../../model/states.js";
import { announced, enter, getStuck, startRun } from "../transitions.js";

/** Runs in a row that an agent's provider may turn away. The waits between them grow to an hour. */
const MAX_HANDOVERS = 20;

/** The run keeps its place and its job, which starts it as soon as it can. */
export function onHeld(
  dispatch: Dispatch,
  run: Run,
  { reason, detail, pingOnce }: RunHeld,
  { now }: DecisionContext,
): DispatchChange {
  if (reason === "budget_exhausted") return getStuck(dispatch, { reason, detail }, now);
  if (hasEnded(dispatch.state)) return { dispatch, effects: [] };
  const ping = pingOnce === null ? { quiet: true } : { cause: pingOnce };
  const waiting = announced(enter(dispatch, "waiting", now, { reason, detail }), ping);
  return { ...waiting, dispatch: { ...waiting.dispatch, run: { ...run, insist: false } } };
}

/** Not the work's fault, and not the stage's: the next run goes to another agent, or is held. */
export function onAgentUnavailable(
  dispatch: Dispatch,
  run: Run,
  { failure, alert }: AgentUnavailable,
  context: DecisionContext,
): DispatchChange {
  // A refused key is in the operator's hands from the first ping on, however long that takes.
  const handovers = run.handovers + (alert === undefined ? 1 : 0);
  if (handovers > MAX_HANDOVERS) {
    return getStuck(dispatch, { reason: failure.fault, detail: failure.detail }, context.now, [failure]);
  }
  const { fault: reason, detail } = failure;
  const effects: Effect[] =
    alert === undefined ? [] : [{ kind: "alert", dispatch, reason, detail, cause: alert }];
  return after(effects, startRun(dispatch, run.stage, context, { ...run, handovers }));
}
