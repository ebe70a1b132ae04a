import type { Redis } from "ioredis";
import { z } from "zod";
import type { COUNTED_GRADES } from "../dispatch/model/tally.js";
import { type Count, type Counter, countsOn, dayOf } from "../store/counters.js";
import { mergingSchema, mergingViewOf } from "./merging.js";

const DAY_MS = 86_400_000;
const MOST_DAYS = 3650;
export const DEFAULT_DAYS = 30;
export const SINCE_ADVICE = `Write a number of days from 1d to ${MOST_DAYS}d, such as 30d.`;

export const sinceSchema = z
  .string(SINCE_ADVICE)
  .transform((text) => (/^\d+d$/.test(text) ? Number.parseInt(text, 10) : 0))
  .refine((days) => days >= 1 && days <= MOST_DAYS, SINCE_ADVICE);

const moneySchema = z.object({ usd: z.number().nullable(), atLeast: z.number() }).meta({
  id: "Money",
  description: "`usd` is null if any agent did not say what it cost. `atLeast` adds up those that did.",
});
export type Money = z.infer<typeof moneySchema>;

const gradeCountsSchema = z.object({ merged: z.number(), changed: z.number(), reverted: z.number() }).meta({
  id: "GradeCounts",
  description: "Pull requests that were merged, changed after review, and reverted.",
});

const figuresSchema = z
  .object({
    dispatches: z.number(),
    audited: z.number(),
    firstAttemptPassRate: z.number().nullable(),
    attempts: z.number(),
    touches: z.number(),
    passes: z.number(),
    proven: z.number().describe("The delivered passes that were graded `proven`."),
    judged: z.number().describe("The other delivered passes."),
    passesRejected: z.number(),
    merged: z.number(),
    grades: z.object({ proven: gradeCountsSchema, judged: gradeCountsSchema, ungraded: gradeCountsSchema }),
    cost: moneySchema,
    costPerMerged: moneySchema.nullable(),
    meanMsToDone: z.number().nullable(),
  })
  .describe("A rate or a mean of nothing is null.");
export type Figures = z.infer<typeof figuresSchema>;

const groupSchema = figuresSchema
  .extend({
    name: z.string().nullable().describe("Null for dispatches that never got as far as a repo, or a worker."),
  })
  .meta({ id: "Group" });
export type StatsGroup = z.infer<typeof groupSchema>;

export const statsSchema = z
  .object({
    since: z.iso.date(),
    total: figuresSchema,
    repos: z.array(groupSchema),
    agents: z.array(groupSchema),
    days: z.array(figuresSchema.extend({ day: z.iso.date() })),
    ...mergingSchema.shape,
  })
  .meta({ id: "Stats" });
export type Stats = z.infer<typeof statsSchema>;

/** Reads one hash for each day, however many dispatches there were. Today is the last of the days. */
export async function statsOf(redis: Redis, length: number, now: number): Promise<Stats> {
  const first = now - (length - 1) * DAY_MS;
  const dates = Array.from({ length }, (_, index) => dayOf(first + index * DAY_MS));
  const days = await Promise.all(dates.map(async (day) => ({ day, counts: await countsOn(redis, day) })));
  const all = days.flatMap(({ counts }) => counts);
  return {
    since: dayOf(first),
    total: figuresOf(all),
    repos: groupsOf(all, "repo"),
    agents: groupsOf(all, "agent"),
    days: days.map(({ day, counts }) => ({ day, ...figuresOf(counts) })),
    ...(await mergingViewOf(redis)),
  };
}

function groupsOf(counts: Count[], by: "repo" | "agent"): StatsGroup[] {
  const groups = new Map<string | null, Count[]>();
  for (const count of counts) {
    const group = groups.get(count[by]) ?? [];
    group.push(count);
    groups.set(count[by], group);
  }
  return [...groups]
    .map(([name, group]) => ({ name, ...figuresOf(group) }))
    .toSorted((a, b) => b.dispatches - a.dispatches || (a.name ?? "").localeCompare(b.name ?? ""));
}

function figuresOf(counts: Count[]): Figures {
  const sum = (name: Counter): number =>
    counts.reduce((total, { counter, amount }) => (counter === name ? total + amount : total), 0);
  const mean = (name: Counter, per: Counter): number | null => (sum(per) > 0 ? sum(name) / sum(per) : null);
  const money = (microUsd: number): Money => ({
    usd: sum("unpriced") > 0 ? null : microUsd / 1e6,
    atLeast: microUsd / 1e6,
  });
  const countsOf = (grade: (typeof COUNTED_GRADES)[number]): z.infer<typeof gradeCountsSchema> => ({
    merged: sum(`merged:${grade}`),
    changed: sum(`changed:${grade}`),
    reverted: sum(`reverted:${grade}`),
  });
  const perMerged = mean("microUsd", "merged");
  return {
    dispatches: sum("dispatches"),
    audited: sum("audited"),
    firstAttemptPassRate: mean("passedFirst", "audited"),
    attempts: sum("attempts"),
    touches: sum("touches"),
    passes: sum("passes"),
    proven: sum("proven"),
    judged: sum("passes") - sum("proven"),
    passesRejected: sum("rejected"),
    merged: sum("merged"),
    grades: { proven: countsOf("proven"), judged: countsOf("judged"), ungraded: countsOf("ungraded") },
    cost: money(sum("microUsd")),
    costPerMerged: perMerged === null ? null : money(perMerged),
    meanMsToDone: mean("msToDone", "done"),
  };
}
