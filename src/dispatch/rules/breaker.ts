import type { Change, DecisionContext } from "../decision.js";
import type { Dispatch } from "../model/dispatch.js";
import { getStuck } from "./transitions.js";

const HOUR_MS = 60 * 60 * 1000;

export function withRunCounted(dispatch: Dispatch, now: number): Dispatch {
  return { ...dispatch, recentRuns: [...runsInLastHour(dispatch, now), now] };
}

/** Whatever keeps asking for work, such as an automation with a person's account, runs up no larger bill than this. */
export function tripBreaker(dispatch: Dispatch, { now, runsPerHour }: DecisionContext): Change | null {
  const runs = runsInLastHour(dispatch, now).length;
  if (runs < runsPerHour) return null;
  const detail = `Agents have run ${runs} times on this issue within an hour, which looks like a loop.`;
  return getStuck(dispatch, { reason: "loop_breaker", detail }, now);
}

function runsInLastHour({ recentRuns }: Dispatch, now: number): number[] {
  return recentRuns.filter((at) => at > now - HOUR_MS);
}
