import { shorten } from "../common/text.js";
import type { DispatchDetail, DispatchView, IgnoredView } from "../engine/views.js";
import { describeSpend } from "../messages/spend.js";

export function formatList({ items, next }: { items: DispatchView[]; next: string | null }): string {
  if (items.length === 0) return "No dispatches.";
  const rows = items.map((view) => [
    view.issue,
    view.reason ? `${view.state} (${view.reason})` : view.state,
    `${view.attempt}/${view.maxAttempts}`,
    time(view.updatedAt),
    shorten(view.title, 70),
  ]);
  const more = next === null ? "" : "\nThere are more. Raise --limit to see them.";
  return table([["ISSUE", "STATE", "ATTEMPT", "UPDATED (UTC)", "TITLE"], ...rows]) + more;
}

export function formatIgnored(items: IgnoredView[]): string {
  if (items.length === 0) return "No event has been ignored.";
  const rows = items.map(({ at, issue, reason, detail }) => [time(at), issue ?? "", reason, detail]);
  return table([["TIME (UTC)", "ISSUE", "REASON", "DETAIL"], ...rows]);
}

export function formatDetail(detail: DispatchDetail): string {
  const { cost } = detail;
  const facts = {
    Issue: `${detail.issue} ${detail.title}`,
    Link: detail.url,
    State: `${detail.state}, round ${detail.round}, attempt ${detail.attempt} of ${detail.maxAttempts}`,
    Reason: detail.reason && `${detail.reason}: ${detail.detail ?? ""}`,
    Repository: detail.repo,
    Tier: detail.tier,
    Cost: describeSpend({ ...cost.atLeast, usdKnown: cost.usd !== null, tokensKnown: cost.tokens !== null }),
    Branch: detail.branch,
    Commit: detail.commit,
    Checkpoint: detail.checkpoint,
    "Pull request": detail.pullRequest,
  };
  const sections = {
    Gaps: (detail.audit?.gaps ?? []).map((gap) => ["-", gap]),
    "Writes that failed": detail.failedWrites.map(({ at, kind, error }) => [time(at), kind, error]),
    "History (UTC)": detail.history.map(({ at, state, note }) => [time(at), state, shorten(note ?? "", 120)]),
  };
  return [
    table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []))),
    ...Object.entries(sections).flatMap(([name, rows]) =>
      rows.length > 0 ? [`${name}\n${table(rows)}`] : [],
    ),
  ].join("\n\n");
}

function table(rawRows: string[][]): string {
  // Titles and gaps come from outside, and must not be able to drive the terminal.
  const rows = rawRows.map((row) => row.map((cell) => cell.replace(/[\p{Cc}\p{Cf}]+/gu, " ")));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

function time(iso: string): string {
  return iso.slice(0, 19).replace("T", " ");
}

/** Keeps lines and tabs, and nothing that can drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}
