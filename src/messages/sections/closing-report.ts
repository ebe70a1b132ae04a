import { z } from "zod";
import { formatDuration } from "../../common/units.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { counted, countUnverified } from "../../dispatch/model/grade.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { stepSchema, visibleSteps } from "../../dispatch/model/steps.js";
import { type TallyProblem, tallySchema } from "../../dispatch/model/tally.js";
import type { Room } from "../layout.js";

export const closingReportSchema = z.object({
  result: z
    .enum(["complete", "partial", "nothing"])
    .describe("`complete` is work that passed its audit with every step done and every criterion verified."),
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
export type ClosingReport = z.infer<typeof closingReportSchema>;

/** Null until the dispatch has ended, and again once retention has removed its details. */
export function closingReportOf(dispatch: Dispatch): ClosingReport | null {
  return hasEnded(dispatch.state) && !dispatch.archived && !dispatch.pullAudit
    ? buildClosingReport(dispatch)
    : null;
}

export function buildClosingReport(dispatch: Dispatch): ClosingReport {
  const { state, tally, spent, audit, round, checkpoint, cutShort, lostRun, delivery, plan } = dispatch;
  const steps = closingReportSchema.shape.steps.parse(visibleSteps(dispatch.steps));
  // A pass in an earlier round does not count for this one.
  const passed =
    state === "done" || (audit?.passed === true && round.attempts.at(-1)?.commit === audit.commit);
  // A dispatch that was rebuilt from a memo has the count, but not the audit.
  const unverified = passed ? (audit?.passed ? countUnverified(audit) : tally.unverified) : 0;
  const toCheck = `a person's check of ${counted(unverified, "unverified criterion", "unverified criteria")}`;
  const parts = [
    ...steps.map(({ name, status }) => ({
      name: plan ? `step ${name}` : "the worker's change",
      done: status === "done",
    })),
    { name: "a passed audit", done: passed },
    ...(unverified > 0 ? [{ name: toCheck, done: false }] : []),
    // `Audit passed` is posted before the delivery has finished.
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

const RESULTS = {
  complete: "The work is complete.",
  partial: "The result is partial.",
  nothing: "Nothing was finished.",
};
const DIFFICULTIES: [TallyProblem["kind"], string][] = [
  ["gap", "audit gaps"],
  ["retry", "steps that failed"],
  ["crash", "runs that failed"],
  ["conflict", "conflicts"],
  ["moved", "a base or branch that moved"],
];

/** A summary of the closing report, without the cost, which has its own line. */
export function closingLine(dispatch: Dispatch, room: Room): string {
  if (dispatch.pullAudit) return "";
  const report = buildClosingReport(dispatch);
  const hard = DIFFICULTIES.filter(([kind]) => report.hard.some((one) => one.kind === kind)).map(
    ([, name]) => name,
  );
  // A Stuck comment lists its failed runs. After a pass, only this line mentions one.
  const crash =
    (report.result === "complete" || !hasEnded(dispatch.state)) &&
    report.hard.findLast(({ kind }) => kind === "crash");
  return [
    RESULTS[report.result],
    report.result === "partial" && `Still missing: ${room.inline(report.unfinished.join(", "), 300)}.`,
    report.attempts > 0 && `It took ${effortOf(report)}.`,
    hard.length > 0 && `What was hard: ${hard.join(", ")}.`,
    crash && `The last run that failed: ${room.inline(crash.text, 300)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function effortOf({ durationMs, attempts, touches }: ClosingReport): string {
  const parts = [
    formatDuration(durationMs),
    attempts > 0 && `${attempts} ${attempts === 1 ? "attempt" : "attempts"}`,
    touches > 0 && `${touches} human ${touches === 1 ? "touch" : "touches"}`,
  ];
  return new Intl.ListFormat("en-GB").format(parts.filter((part) => part !== false));
}
