import type { Redis } from "ioredis";
import { z } from "zod";
import { auditReportSchema } from "../dispatch/model/audit-report.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { currentPass, GRADES } from "../dispatch/model/grade.js";
import { mergeStateSchema } from "../dispatch/model/merge.js";
import { causeOf, causeSchema, reasonSchema } from "../dispatch/model/reasons.js";
import { stateSchema } from "../dispatch/model/states.js";
import { type Step, stepSchema } from "../dispatch/model/steps.js";
import { tierOf, tierSchema } from "../dispatch/model/triage.js";
import { closingReportOf, closingReportSchema } from "../messages/sections/closing-report.js";
import { gradeFields } from "../messages/sections/grade.js";
import { spentOn } from "../store/capacity/ledger.js";
import { failedWrites } from "../store/dispatches/pending-writes.js";
import { loadHistory } from "../store/dispatches/queries.js";
import { historyEntrySchema, ignoredEventSchema } from "../store/dispatches/records.js";

export const timeSchema = z.iso.datetime();
export const commitSchema = z
  .string()
  .regex(/^[0-9a-fA-F]{7,64}$/, "Give a commit's hash, or at least its first 7 characters.")
  .toLowerCase();
const textOrNull = z.string().nullable();

/** A dispatch as the API and the command line show it. These names are public; the stored ones are not. */
export const dispatchViewSchema = z
  .object({
    id: z.string(),
    issue: z.string(),
    title: z.string(),
    url: z.string(),
    tracker: z.string(),
    repo: textOrNull,
    state: stateSchema,
    round: z.number(),
    attempt: z.number(),
    maxAttempts: z.number(),
    reason: reasonSchema.nullable().describe("Why it is waiting, stuck or cancelled."),
    cause: causeSchema.nullable().describe("The kind of trouble, while it is stuck or waiting."),
    acknowledged: z.boolean(),
    waitingSince: timeSchema.nullable().describe("When the present wait began."),
    detail: textOrNull.describe("The reason in words, or else the outage that the work waits out."),
    running: z
      .array(z.object({ label: z.string(), since: timeSchema }))
      .describe("The slow work that is under way, such as a check, and when each part began."),
    branch: textOrNull,
    commit: textOrNull.describe("The commit last audited."),
    grade: z
      .enum(GRADES)
      .nullable()
      .describe(
        "The grade of the pass that is delivered, or being delivered. Null while it waits for an approval, during a later round, after a person's push, and once its audit is no longer on record.",
      ),
    unproven: z
      .array(z.object({ path: z.string(), from: z.number(), to: z.number() }))
      .describe(
        "The changed lines of `commit` that no test notices, or that were not tried. An empty list shows nothing unless `grade` is `proven`.",
      ),
    pullRequest: textOrNull,
    pullRequestState: z.enum(["open", "merged", "closed"]).nullable(),
    merge: mergeStateSchema
      .pick({ phase: true, commit: true, ground: true, reasons: true })
      .extend({ dueAt: timeSchema.nullable().describe("When the delay before an unreviewed merge ends.") })
      .nullable()
      .describe("Where the open pull request stands with the merge queue, and what keeps it waiting."),
    checkpoint: textOrNull.describe("The ref that holds work which is not on the branch."),
    tier: tierSchema,
    cost: z
      .object({
        usd: z.number().nullable(),
        tokens: z.number().nullable(),
        atLeast: z.object({ usd: z.number(), tokens: z.number() }),
      })
      .describe("`usd` and `tokens` are null unless every run told them. `atLeast` adds up those that did."),
    dispatchedBy: z.string(),
    createdAt: timeSchema,
    updatedAt: timeSchema,
  })
  .meta({ id: "Dispatch" });
export type DispatchView = z.infer<typeof dispatchViewSchema>;

const stepViewSchema = stepSchema
  .pick({
    name: true,
    role: true,
    needs: true,
    status: true,
    toolCalls: true,
    output: true,
    error: true,
    note: true,
  })
  .extend({
    title: textOrNull,
    agent: textOrNull,
    retries: z.number(),
    startedAt: timeSchema.nullable(),
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: "Step" });
type StepView = z.infer<typeof stepViewSchema>;

export const dispatchDetailSchema = dispatchViewSchema.extend({
  plan: z
    .object({ workflow: textOrNull, why: z.string() })
    .nullable()
    .describe("Why it has a plan or a workflow, and which. Null for the single default step."),
  steps: z.array(stepViewSchema),
  report: closingReportSchema.nullable().describe("The closing report, once it has ended."),
  audit: auditReportSchema.nullable(),
  history: z.array(historyEntrySchema.extend({ at: timeSchema })),
  failedWrites: z.array(
    z.object({
      at: timeSchema,
      kind: z.string(),
      error: z.string(),
      retrying: z.boolean().describe("Whether it is still being tried. If not, it waits for `resend`."),
    }),
  ),
});
export type DispatchDetail = z.infer<typeof dispatchDetailSchema>;

export const ignoredViewSchema = ignoredEventSchema.extend({ at: timeSchema }).meta({ id: "IgnoredEvent" });
export type IgnoredView = z.infer<typeof ignoredViewSchema>;

export type Dated<Entry> = Omit<Entry, "at"> & { at: string };

export function viewOf(dispatch: Dispatch): DispatchView {
  const { id, issue, state, round, attempt, reason, detail, delivery, merge } = dispatch;
  const { usd, tokens, usdKnown, tokensKnown } = dispatch.spent;
  return {
    id,
    issue: issue.identifier,
    title: issue.title,
    url: issue.url,
    tracker: issue.tracker,
    repo: dispatch.target?.repo ?? null,
    state,
    round: round.number,
    attempt,
    maxAttempts: round.maxAttempts,
    reason,
    cause: reason && state !== "cancelled" ? causeOf(reason) : null,
    acknowledged: dispatch.acknowledged,
    waitingSince: state === "waiting" ? new Date(dispatch.waitingSince).toISOString() : null,
    detail: detail ?? dispatch.run?.outage?.detail ?? null,
    running: (dispatch.run?.running ?? []).map(({ label, since }) => ({
      label,
      since: new Date(since).toISOString(),
    })),
    branch: delivery?.branch ?? null,
    commit: dispatch.audit?.commit ?? null,
    ...gradeFields(dispatch.audit, currentPass(dispatch)),
    pullRequest: delivery?.pullRequest ?? null,
    pullRequestState: delivery?.pullRequest ? delivery.state : null,
    merge: merge
      ? {
          phase: merge.phase,
          commit: merge.commit,
          ground: merge.ground,
          reasons: merge.reasons,
          dueAt: isoOrNull(merge.delay?.dueAt ?? null),
        }
      : null,
    checkpoint: dispatch.checkpoint?.ref ?? null,
    tier: tierOf(dispatch),
    cost: { usd: usdKnown ? usd : null, tokens: tokensKnown ? tokens : null, atLeast: { usd, tokens } },
    dispatchedBy: round.by.name,
    createdAt: new Date(dispatch.createdAt).toISOString(),
    updatedAt: new Date(dispatch.updatedAt).toISOString(),
  };
}

export function liveViewsOf(redis: Redis, dispatches: Dispatch[]): Promise<DispatchView[]> {
  return Promise.all(dispatches.map((dispatch) => liveViewOf(redis, dispatch)));
}

/** A dispatch learns what a run cost when the run ends. The ledger knows as soon as the agent has said. */
async function liveViewOf(redis: Redis, dispatch: Dispatch): Promise<DispatchView> {
  return viewOf(dispatch.run?.started ? { ...dispatch, spent: await spentOn(redis, dispatch.id) } : dispatch);
}

export async function detailOf(redis: Redis, dispatch: Dispatch): Promise<DispatchDetail> {
  const [view, history, failed] = await Promise.all([
    liveViewOf(redis, dispatch),
    loadHistory(redis, dispatch.id),
    failedWrites(redis, dispatch.id),
  ]);
  return {
    ...view,
    plan: dispatch.plan && { workflow: dispatch.plan.workflow, why: dispatch.plan.why },
    steps: dispatch.steps.map(stepViewOf),
    report: closingReportOf(dispatch),
    audit: dispatch.audit,
    history: history.map(dated),
    failedWrites: failed.map(({ at, write, error, retrying }) =>
      dated({ at, kind: write.kind, error, retrying }),
    ),
  };
}

function stepViewOf(step: Step): StepView {
  const { name, title = null, role, agent = null, needs, status, toolCalls, output, error, note } = step;
  const times = { startedAt: isoOrNull(step.startedAt), endedAt: isoOrNull(step.endedAt) };
  const retries = step.retried;
  return { name, title, role, agent, needs, status, ...times, retries, toolCalls, output, error, note };
}

export function isoOrNull(at: number | null): string | null {
  return at === null ? null : new Date(at).toISOString();
}

export function dated<Entry extends { at: number }>(entry: Entry): Dated<Entry> {
  return { ...entry, at: new Date(entry.at).toISOString() };
}
