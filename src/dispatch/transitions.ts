import { after, andThen, type Change, type Circumstances, type Pinging } from "./decision.js";
import type { Dispatch, Failure, Stage } from "./dispatch.js";
import type { Reason } from "./reasons.js";
import { hasEnded, type State } from "./states.js";

export interface Cause {
  reason: Reason;
  detail: string;
}

export function enter(dispatch: Dispatch, state: State, now: number, cause?: Cause): Change {
  const next: Dispatch = {
    ...dispatch,
    state,
    reason: cause?.reason ?? null,
    detail: cause?.detail ?? null,
    endedAt: hasEnded(state) ? now : null,
    waitingSince: state === "waiting" ? now : dispatch.waitingSince,
    run: hasEnded(state) || state === "waiting" ? null : dispatch.run,
  };
  return { dispatch: next, effects: [{ kind: "announce", dispatch: next }] };
}

/** Supersedes whatever run there was. */
export function startRun(
  dispatch: Dispatch,
  stage: Stage,
  { now }: Circumstances,
  {
    failures = [],
    handovers = 0,
    delayMs = 0,
  }: { failures?: Failure[]; handovers?: number; delayMs?: number } = {},
): Change {
  const runCount = dispatch.runCount + 1;
  // The time keeps the id, and the refs named after it, unique even if the store is ever emptied.
  const id = `${runCount}-${now.toString(36)}`;
  return {
    dispatch: {
      ...dispatch,
      runCount,
      run: { id, stage, started: false, failures, handovers, insist: false },
    },
    effects: [{ kind: "run", runId: id, stage, delayMs }],
  };
}

export function enterAndRun(dispatch: Dispatch, state: State, stage: Stage, world: Circumstances): Change {
  return andThen(enter(dispatch, state, world.now), (entered) => startRun(entered, stage, world));
}

export function getStuck(dispatch: Dispatch, cause: Cause, now: number, failures: Failure[] = []): Change {
  const stuck = enter(dispatch, "stuck", now, cause);
  return after([{ kind: "escalate", dispatch: stuck.dispatch, failures }], stuck);
}

export function ask(dispatch: Dispatch, cause: Cause, now: number): Change {
  const waiting = enter(dispatch, "waiting", now, cause);
  return after([{ kind: "post", comment: "question", dispatch: waiting.dispatch }], waiting);
}

export function announced({ dispatch, effects }: Change, pinging: Pinging): Change {
  return {
    dispatch,
    effects: effects.map((effect) => (effect.kind === "announce" ? { ...effect, ...pinging } : effect)),
  };
}
