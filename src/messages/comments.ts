import type { Dispatch } from "../dispatch/dispatch.js";
import type { ReportFile } from "../dispatch/events.js";
import { nextStep } from "./advice.js";
import { attemptOf, commitLink, folded, paragraphs, type Room, toDispatcher } from "./layout.js";
import { codeSpan } from "./safe-text.js";
import { checklist } from "./steps.js";

export function workReportComment(
  { attempt, round, checkpoint, target }: Dispatch,
  room: Room,
  files: ReportFile[] = [],
): string {
  const report = round.attempts[attempt - 1]?.report.trim();
  return paragraphs(
    `## Work report: ${attemptOf({ attempt, round })}`,
    report ? room.quote(report) : "The worker gave no report.",
    ...files.map(({ name, text }) => folded("Attached", `${codeSpan(name)}\n\n${room.file(text)}`)),
    checkpoint &&
      `This is the worker's own account of ${commitLink(target, checkpoint.commit)}. The audit comes next.`,
  );
}

export function questionComment({ round, reason, detail, choices }: Dispatch, room: Room): string {
  return paragraphs(
    "## Question",
    toDispatcher(round, "the work is waiting for an answer to this:"),
    room.quote(detail ?? ""),
    reason === "question" && choices.length > 0 && room.list(choices),
    reason && nextStep(reason),
  );
}

/** For a tool that the worker was denied, a plan, or the start of the work. */
export function requestComment(dispatch: Dispatch, room: Room): string {
  const { round, reason, detail } = dispatch;
  return paragraphs(
    "## Approval needed",
    toDispatcher(round, "this waits for you:"),
    reason === "plan_approval" ? checklist(dispatch, room, { prompts: true }) : room.quote(detail ?? ""),
    reason && nextStep(reason),
  );
}

export function noticeComment(text: string, room: Room): string {
  return paragraphs("## Notice", "The worker says, while it works:", room.quote(text));
}

export function answerComment(
  { text, from }: { text: string; from: "service" | "worker" },
  room: Room,
): string {
  return paragraphs("## Answer", from === "worker" ? room.quote(text) : room.inline(text));
}
