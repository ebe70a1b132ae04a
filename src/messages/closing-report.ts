import { z } from "zod";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { hasEnded } from "../dispatch/model/states.js";
import { stepSchema, visibleSteps } from "../dispatch/model/steps.js";
import { tallySchema } from "../dispatch/model/tally.js";

export const accountSchema = z.object({
  result: z
    .enum(["complete", "partial", "nothing"])
    .describe("`complete` is work that passed its audit with every step done."),
  steps: z.array(stepSchema.pick({ name: true, status: true, output: true, error: true })),
  finished: z.array(z.string()),
  unfinished: z.array(z.string()),
  durationMs: z.number().describe("Since it was first dispatched, waits included."),
  cost: z
    .object({ usd: z.number().nullable(), tokens: z.number().nullable() })
    .describe("Null where an agent did not say."),
  attempts: z.number(),
  touches: z.number(),
  hard: tallySchema.shape.hard,
});
export type Account = z.infer<typeof accountSchema>;

/** Null until the dispatch has ended, and again once retention has removed its details. */
export function closingReportOf(dispatch: Dispatch): Account | null {
  return hasEnded(dispatch.state) && !dispatch.archived ? accountOf(dispatch) : null;
}

export function accountOf(dispatch: Dispatch): Account {
  const { state, tally, spent, audit, round, checkpoint, cutShort, lostRun, delivery, plan } = dispatch;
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
    ...steps.map(({ name, status }) => ({
      name: plan ? `step ${name}` : "the worker's change",
      done: status === "done",
    })),
    { name: "a passed audit", done: passed },
    // `Audit passed` is written while the delivery is on its way.
    ...(hasEnded(state) ? [{ name: "the delivery", done: state === "done" }] : []),
  ];
  const finished = parts.filter(({ done }) => done).map(({ name }) => name);
  const unfinished = parts.filter(({ done }) => !done).map(({ name }) => name);
  const begun = finished.length > 0 || (checkpoint ?? cutShort ?? lostRun ?? delivery) !== null;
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
