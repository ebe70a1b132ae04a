import type { Redis } from "ioredis";
import { z } from "zod";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { MERGE_COUNTERS, type MergeCounter } from "../dispatch/model/tally.js";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

// All of a dispatch's counts go to the day on which it began, so that each rate covers one set of dispatches.

/** An agent can claim any cost, and a counter that overflowed would fail the commit. */
const MOST_USD = 1e6;

const counterSchema = z.enum([
  "dispatches",
  "audited",
  "passedFirst",
  "attempts",
  "touches",
  "passes",
  "proven",
  "rejected",
  "merged",
  "done",
  "msToDone",
  "microUsd",
  "unpriced",
  ...MERGE_COUNTERS,
]);
export type Counter = z.infer<typeof counterSchema>;

export interface Count {
  repo: string | null;
  agent: string | null;
  counter: Counter;
  amount: number;
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The changes to the day's counters. When a dispatch gains a repo or an agent, its counts move there. */
export function countsBetween(before: Dispatch | null, after: Dispatch): Count[] {
  const changes = new Map<string, Count>();
  const undone = countsOf(before).map((count) => ({ ...count, amount: -count.amount }));
  for (const count of [...undone, ...countsOf(after)]) {
    const field = fieldOf(count);
    changes.set(field, { ...count, amount: count.amount + (changes.get(field)?.amount ?? 0) });
  }
  return [...changes.values()].filter(({ amount }) => amount !== 0);
}

export function fieldOf({ repo, agent, counter }: Count): string {
  return JSON.stringify([repo, agent, counter]);
}

function countsOf(dispatch: Dispatch | null): Count[] {
  // The statistics are about the bot's own work.
  if (!dispatch || dispatch.pullAudit) return [];
  const { tally, spent, target } = dispatch;
  const amounts: Record<Exclude<Counter, MergeCounter>, number> & typeof tally.byGrade = {
    ...tally,
    ...tally.byGrade,
    dispatches: 1,
    audited: Number(tally.passedFirst !== null),
    passedFirst: Number(tally.passedFirst === true),
    done: Number(tally.msToDone !== null),
    msToDone: tally.msToDone ?? 0,
    microUsd: Math.round(Math.min(spent.usd, MOST_USD) * 1e6),
    unpriced: Number(!spent.usdKnown),
  };
  return counterSchema.options.map((counter) => ({
    repo: target?.repo ?? null,
    agent: tally.agent,
    counter,
    amount: amounts[counter] ?? 0,
  }));
}

const fieldSchema = z.tuple([z.string().nullable(), z.string().nullable(), counterSchema]);

/** Reads the counters that `commit` writes. */
export async function countsOn(redis: Redis, day: string): Promise<Count[]> {
  return Object.entries(await redis.hgetall(keys.stats(day))).flatMap(([field, amount]) => {
    const [repo, agent, counter] = parseStored(fieldSchema, field);
    return amount === "0" ? [] : [{ repo, agent, counter, amount: Number(amount) }];
  });
}
