import { shorten, stripAnsi } from "../../common/text.js";
import { describeRunning } from "../../common/track.js";
import { gradeOf } from "../../dispatch/model/grade.js";
import type { State } from "../../dispatch/model/states.js";
import { effortOf } from "../../messages/sections/closing-report.js";
import { describePlace, gradeHeadline, placesToRead, sizeSentence } from "../../messages/sections/grade.js";
import { describeSpend } from "../../messages/sections/spend.js";
import type { LocalConversation } from "../../operator/local-issues.js";
import type { DispatchDetail, DispatchView, IgnoredView } from "../../operator/views.js";
import { type Paint, plain, STATE_TINTS, type Tint } from "./colour.js";
import type { RenderMarkdown } from "./markdown.js";

type Cell = string | { text: string; tint: Tint };

export function formatList(
  { items, next }: { items: DispatchView[]; next: string | null },
  paint: Paint,
): string {
  if (items.length === 0) return "No dispatches.";
  const rows = items.map((view) => [
    view.issue,
    stateCell(view.state, view.reason ? ` (${view.reason})` : ""),
    view.auditOnly ? "audit" : `${view.attempt}/${view.maxAttempts}`,
    view.grade ?? "-",
    time(view.updatedAt),
    shorten(view.title, 70),
  ]);
  const more = next === null ? "" : "\nThere are more. Raise --limit to see them.";
  return table([["ISSUE", "STATE", "ATTEMPT", "GRADE", "UPDATED (UTC)", "TITLE"], ...rows], paint) + more;
}

export function formatIgnored(items: IgnoredView[]): string {
  if (items.length === 0) return "No event has been ignored.";
  const rows = items.map(({ at, issue, reason, detail }) => [time(at), issue ?? "", reason, detail]);
  return table([["TIME (UTC)", "ISSUE", "REASON", "DETAIL"], ...rows]);
}

export function formatDetail(detail: DispatchDetail, paint: Paint, markdown: RenderMarkdown): string {
  // A cell is one line in one colour, so it has no use for the renderer's colours and rules.
  const oneLine = (source: string): string => stripAnsi(markdown(source)).replace(/^[═─ ]+$/gm, "");
  const { cost, plan, report, grade } = detail;
  const pass = grade && detail.audit;
  const facts = {
    Issue: `${detail.issue} ${detail.title}`,
    Link: detail.url,
    State: stateCell(
      detail.state,
      detail.auditOnly
        ? `, audit ${detail.round} of someone else's pull request`
        : `, round ${detail.round}, attempt ${detail.attempt} of ${detail.maxAttempts}`,
    ),
    Reason: detail.reason ? `${detail.reason}: ${detail.detail ?? ""}` : detail.detail,
    "In progress": describeRunning(
      detail.running.map(({ label, since }) => ({ label, since: Date.parse(since) })),
      Date.now(),
    ),
    Repository: detail.repo,
    Tier: detail.tier,
    Cost: describeSpend({ ...cost.atLeast, usdKnown: cost.usd !== null, tokensKnown: cost.tokens !== null }),
    Branch: detail.branch,
    Commit: detail.commit,
    Grade: pass && `${gradeHeadline(pass, grade)} ${sizeSentence(pass)}`,
    Checkpoint: detail.checkpoint,
    "Pull request": detail.pullRequest,
    Plan: plan && [plan.workflow, plan.why].filter(Boolean).join(": "),
    Result: report && `${report.result}, after ${effortOf(report)}`,
    Finished: report?.finished.join(", "),
    "Not finished": report?.unfinished.join(", "),
  };
  const sections = {
    "What to read": pass
      ? placesToRead(pass)
          .map((place) => describePlace(place, pass))
          .map(({ label, why }) => [label, why])
      : [],
    "What is missing": ((pass && gradeOf(pass)?.missing) ?? []).map((sentence) => ["-", sentence]),
    Steps: detail.steps.map(({ name, status, retries, toolCalls, output, error, note }) => [
      name,
      status,
      `retries: ${retries}, tool calls: ${toolCalls}`,
      shorten(error ?? oneLine(output ?? note ?? ""), 120),
    ]),
    "What was hard": (report?.hard ?? []).map(({ kind, text }) => [kind, text]),
    Gaps: (detail.audit?.gaps ?? []).map((gap) => ["-", oneLine(gap)]),
    "Writes that failed": detail.failedWrites.map(({ at, kind, error, retrying }) => [
      time(at),
      kind,
      retrying ? "being retried" : "set aside",
      error,
    ]),
    "History (UTC)": detail.history.map(({ at, state, note }) => [
      time(at),
      stateCell(state),
      shorten(note ?? "", 120),
    ]),
  };
  return [
    table(
      Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])),
      paint,
    ),
    ...Object.entries(sections).flatMap(([name, rows]) =>
      rows.length > 0 ? [`${name}\n${table(rows, paint)}`] : [],
    ),
  ].join("\n\n");
}

/** Every text is indented, so that none can pass for a comment of its own. */
export function formatConversation(
  { open, description, labels, parent, blockedBy, comments }: LocalConversation,
  markdown: RenderMarkdown,
): string {
  const facts = [
    open ? "open" : "closed",
    labels.length > 0 && `labelled ${labels.join(", ")}`,
    parent && `part of ${parent}`,
    blockedBy.length > 0 && `after ${blockedBy.join(", ")}`,
  ].filter(Boolean);
  const entries = [
    [printable(`Conversation (${facts.join("; ")})`), markdown(description)],
    ...comments.map(({ at, author, body }) => [printable(`${time(at)}  ${author}`), markdown(body)]),
  ];
  return entries.map((entry) => entry.join("\n").trimEnd().replaceAll("\n", "\n  ")).join("\n\n");
}

function stateCell(state: State, more = ""): Cell {
  return { text: state + more, tint: STATE_TINTS[state] };
}

export function table(rows: Cell[][], paint: Paint = plain): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => textOf(row[column] ?? "").length)),
  );
  function padded(cell: Cell, column: number): string {
    const text = textOf(cell);
    const padding = "".padEnd((widths[column] ?? 0) - text.length);
    return (typeof cell === "string" ? text : paint(cell.tint, text)) + padding;
  }
  return rows.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** Titles and gaps are untrusted, so their control characters are removed. */
function textOf(cell: Cell): string {
  return (typeof cell === "string" ? cell : cell.text).replace(/[\p{Cc}\p{Cf}]+/gu, " ");
}

export function time(iso: string): string {
  return iso.slice(0, 19).replace("T", " ");
}

/** Removes the characters that can control a terminal or reorder its text. Keeps newlines and tabs. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, "");
}

export function describeExaminer(agent: string): string {
  return `Examiner: ${agent}. It writes tests from the task alone, which costs one more agent run for each version of a task.`;
}
