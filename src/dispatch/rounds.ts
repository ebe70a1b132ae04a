import { andThen, type Change, type Circumstances } from "./decision.js";
import { type Dispatch, dispatchIdOf, hasUnreadReplies, type Round } from "./dispatch.js";
import type { Issue } from "./issue.js";
import { enterAndRun } from "./transitions.js";

export type Origin = Pick<Round, "trigger" | "by" | "at">;

/** A dispatch that has had no round yet. It exists only on its way into `startRound`. */
export function blankDispatch(issue: Issue, origin: Origin, world: Circumstances): Dispatch {
  return {
    id: dispatchIdOf(issue),
    issue,
    state: "dispatched",
    reason: null,
    detail: null,
    createdAt: world.now,
    updatedAt: world.now,
    endedAt: null,
    round: newRound(0, origin, world),
    attempt: 1,
    session: null,
    trustedText: null,
    editedAt: 0,
    replies: [],
    heard: [],
    task: null,
    target: null,
    steps: [],
    question: null,
    run: null,
    runCount: 0,
    checkpoint: null,
    audit: null,
    delivery: null,
  };
}

/** The checkpoint and the last audit carry over, so that the worker goes on from where it was. */
export function startRound(dispatch: Dispatch, origin: Origin, world: Circumstances): Change {
  const round = newRound(dispatch.round.number + 1, origin, world);
  return enterAndRun({ ...dispatch, round, attempt: 1 }, "dispatched", "read", world);
}

/** A reply that came too late for the round that has just ended starts the next one. */
export function followUp(ending: Change, world: Circumstances): Change {
  if (!hasUnreadReplies(ending.dispatch)) return ending;
  const { by, at } = ending.dispatch.round;
  return andThen(ending, (ended) => startRound(ended, { trigger: "command", by, at }, world));
}

/** GitHub stamps events in whole seconds, so the second of the ending counts as after it. */
export function happenedAfterEnding({ endedAt }: Dispatch, at: number): boolean {
  return endedAt !== null && at >= Math.floor(endedAt / 1000) * 1000;
}

function newRound(number: number, { trigger, by, at }: Origin, { maxAttempts }: Circumstances): Round {
  return { number, trigger, by, at, withdrawn: false, maxAttempts, setbacks: 0, attempts: [] };
}
