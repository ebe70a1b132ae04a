import fc from "fast-check";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import { hasEnded } from "../../src/dispatch/model/states.js";
import { histories, type Turn } from "./histories.js";

const SETTINGS = { seed: 1, numRuns: 500 };
export const SAMPLE = fc.sample(histories, SETTINGS);

/** Making the histories is the slow part, so all share them. A failure makes the same ones again, to shrink it. */
export function always(holds: (turn: Turn, past: Turn[]) => void) {
  const throughout = (turns: Turn[]) => turns.forEach((turn, index) => holds(turn, turns.slice(0, index)));
  try {
    SAMPLE.forEach(throughout);
  } catch (error) {
    fc.assert(fc.property(histories, throughout), SETTINGS);
    throw error;
  }
}

export function isHeld(dispatch: Dispatch | null) {
  const reasons = ["agent_unavailable", "agent_credentials", "daily_budget"];
  return dispatch?.state === "waiting" && reasons.includes(dispatch.reason!);
}

/** One event can pass through several states. */
export function entered({ decision }: Turn): Dispatch[] {
  return decision.effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
}

/** Whether a round that a reply started turned out to need no work, and was taken back. */
export function undoesRound({ decision }: Turn) {
  return decision.effects.some((e) => e.kind === "announce" && e.quiet && hasEnded(e.dispatch.state));
}

export function startsRound(turn: Turn) {
  const { before, decision } = turn;
  if (undoesRound(turn)) return decision.dispatch?.state === "dispatched";
  return decision.dispatch?.round.number !== before?.round.number;
}

export function lastEnding(past: Turn[]) {
  return past
    .flatMap((turn) => [...entered(turn), turn.decision.dispatch])
    .findLast((dispatch) => dispatch && hasEnded(dispatch.state));
}

/** Retention drops what was said, so promises about it reach back no further. */
export function sinceExpiry(past: Turn[]) {
  return past.slice(
    past.findLastIndex(({ event, decision }) => event.type === "expired" && !decision.ignored) + 1,
  );
}

export function isApproval({ event }: Turn) {
  return event.type === "commanded" && event.verb === "approve";
}

export function faultOf({ event, decision }: Turn) {
  return event.type === "run-failed" && !decision.ignored ? event.failure.fault : null;
}

export function asksApproval(dispatch: Dispatch | null) {
  return dispatch?.reason === "plan_approval" || (dispatch?.reason?.endsWith("_needed") ?? false);
}

/** The command, if it was acted on. */
export function obeyed({ event, decision }: Turn, ...verbs: string[]) {
  return event.type === "commanded" && !decision.ignored && verbs.includes(event.verb) ? event : null;
}
