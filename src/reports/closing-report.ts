import type { Dispatch } from "../dispatch/dispatch.js";
import { hasEnded } from "../dispatch/states.js";
import { type Step, visibleSteps } from "../dispatch/steps.js";
import type { Hardship } from "../dispatch/tally.js";

export interface Account {
  /** `complete` is work that passed its audit with every step done. */
  result: "complete" | "partial" | "nothing";
  steps: Pick<Step, "name" | "status" | "output" | "error">[];
  finished: string[];
  unfinished: string[];
  /** Since it was first dispatched, waits included. */
  durationMs: number;
  /** Null where an agent did not say. */
  cost: { usd: number | null; tokens: number | null };
  attempts: number;
  touches: number;
  hard: Hardship[];
}

/** Null until the dispatch has ended, and again once retention has removed its details. */
export function closingReportOf(dispatch: Dispatch): Account | null {
  return hasEnded(dispatch.state) && !dispatch.archived ? accountOf(dispatch) : null;
}

export function accountOf(dispatch: Dispatch): Account {
  const { state, tally, spent, audit, round, checkpoint, cutShort, delivery } = dispatch;
  const steps = visibleSteps(dispatch.steps).map(({ name, status, output, error }) => ({
    name,
    status,
    output,
    error,
  }));
  // The pass of an earlier round says nothing of this one.
  const passed =
    state === "done" || (audit?.passed === true && round.attempts.at(-1)?.commit === audit.commit);
  const parts = [
    ...steps.map(({ name, status }) => ({ name: `step ${name}`, done: status === "done" })),
    { name: "a passed audit", done: passed },
    // `Audit passed` is written while the delivery is on its way.
    ...(hasEnded(state) ? [{ name: "the delivery", done: state === "done" }] : []),
  ];
  const finished = parts.filter(({ done }) => done).map(({ name }) => name);
  const unfinished = parts.filter(({ done }) => !done).map(({ name }) => name);
  const begun = finished.length > 0 || (checkpoint ?? cutShort ?? delivery) !== null;
  return {
    result: unfinished.length === 0 ? "complete" : begun ? "partial" : "nothing",
    steps,
    finished,
    unfinished,
    durationMs: Math.max(0, (dispatch.endedAt ?? dispatch.updatedAt) - dispatch.createdAt),
    cost: { usd: spent.usdKnown ? spent.usd : null, tokens: spent.tokensKnown ? spent.tokens : null },
    attempts: Math.max(tally.attempts, round.attempts.length),
    touches: tally.touches,
    hard: tally.hard,
  };
}
