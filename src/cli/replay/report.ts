import { shorten } from "../../common/text.js";
import { formatDuration } from "../../common/units.js";
import { counted } from "../../dispatch/model/grade.js";
import type { Spend } from "../../dispatch/model/usage.js";
import { paragraphs } from "../../messages/layout.js";
import { describeSpend, formatUsd } from "../../messages/sections/spend.js";
import { table } from "../output/format.js";
import { totalSpend } from "./change.js";
import { REPLAY_OUTCOMES, type ReplayResult } from "./result.js";

const MECHANICAL_ONLY =
  "Only the mechanical parts ran: checks, proof, guards and knock-outs. No auditor judged these changes, so none has passed.";
const AUTHORS_TASKS =
  "Each task is the change's own commit messages. Its authors wrote them, so a real issue may have asked for more.";

export interface ReplayedChange extends ReplayResult {
  commit: string;
  title: string;
  pull: number | null;
  revertedBy: string | null;
}

export interface ReplayReport {
  branch: string;
  /** Empty if only the mechanical parts ran. */
  auditors: string[];
  totals: Record<string, { changes: number; reverted: number }>;
  durationMs: number;
  spent: Spend;
  notes: string[];
  changes: ReplayedChange[];
}

export function reportOf(branch: string, auditors: string[], changes: ReplayedChange[]): ReplayReport {
  const totals = REPLAY_OUTCOMES.map((name) => {
    const matching = changes.filter(({ outcome }) => outcome === name);
    return [name, { changes: matching.length, reverted: matching.filter(isReverted).length }] as const;
  });
  return {
    branch,
    auditors,
    totals: Object.fromEntries(totals),
    durationMs: changes.reduce((sum, { durationMs }) => sum + durationMs, 0),
    spent: totalSpend(changes.map(({ spent }) => spent)),
    notes: [...(auditors.length === 0 ? [MECHANICAL_ONLY] : []), AUTHORS_TASKS],
    changes,
  };
}

export function labelOf({ outcome, atBest }: Pick<ReplayResult, "outcome" | "atBest">): string {
  return atBest ? `at best ${atBest}` : outcome.replace("_", " ");
}

export function formatReplay({ branch, auditors, changes, durationMs, spent, notes }: ReplayReport): string {
  const rows = changes.map((change) => [
    short(change.commit),
    labelOf(change),
    formatDuration(change.durationMs),
    change.spent.usdKnown ? formatUsd(change.spent.usd) : "unknown",
    change.revertedBy ? short(change.revertedBy) : "-",
    shorten(change.title, 60),
  ]);
  const reasons = changes.flatMap(({ commit, reasons: [first, ...rest] }) =>
    first
      ? [[short(commit), shorten(first, 200) + (rest.length > 0 ? ` (and ${rest.length} more)` : "")]]
      : [],
  );
  const [best, second] = auditors.length > 0 ? ["proven", "judged"] : ["at best proven", "at best judged"];
  const totals = [best, second, "held", "failed", "not audited"].map((label) => {
    const matching = changes.filter((change) => labelOf(change) === label);
    return [label, String(matching.length), String(matching.filter(isReverted).length)];
  });
  return paragraphs(
    table([["COMMIT", "RESULT", "TIME", "COST", "REVERTED BY", "TITLE"], ...rows]),
    reasons.length > 0 && table([["COMMIT", "WHY"], ...reasons]),
    table([["RESULT", "CHANGES", "LATER REVERTED"], ...totals]),
    `${counted(changes.length, "change")} on ${branch}. Time: ${formatDuration(durationMs)}. Cost: ${describeSpend(spent)}.`,
    notes.join("\n"),
  );
}

function isReverted({ revertedBy }: ReplayedChange): boolean {
  return revertedBy !== null;
}

function short(commit: string): string {
  return commit.slice(0, 10);
}
