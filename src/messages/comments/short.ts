import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { ReportFile } from "../../dispatch/model/events.js";
import { nextStep } from "../advice.js";
import { attemptOf, commitLink, folded, paragraphs, type Room, toDispatcher } from "../layout.js";
import { codeSpan } from "../safe-text.js";
import { leftOutLines } from "../sections/left-out.js";
import { checklist } from "../sections/steps.js";

export function workReportComment(
  { attempt, round, checkpoint, target }: Dispatch,
  room: Room,
  { files = [] }: { files?: ReportFile[] } = {},
): string {
  const report = round.attempts[attempt - 1]?.report.trim();
  return paragraphs(
    `## Work report: ${attemptOf({ attempt, round })}`,
    report ? room.quote(report) : "The worker gave no report.",
    ...files.map(({ name, text }) => folded("Attached", `${codeSpan(name)}\n\n${room.file(text)}`)),
    checkpoint?.leftOut && `**Left out of the commit**\n\n${room.list(leftOutLines(checkpoint.leftOut))}`,
    checkpoint &&
      `This is the worker's own report on ${commitLink(target, checkpoint.commit)}. The audit comes next.`,
  );
}

export function questionComment(
  { round, reason, detail, choices }: Dispatch,
  room: Room,
  { explanation }: { explanation?: string } = {},
): string {
  return paragraphs(
    "## Question",
    explanation && `The worker explains:\n\n${room.quote(explanation)}`,
    toDispatcher(round, "the work is waiting for an answer to this:"),
    room.quote(detail ?? ""),
    reason === "question" &&
      choices.length > 0 &&
      room.rows([...choices.entries()], ([index, choice]) => `${index + 1}. ${room.inline(choice)}`),
    reason && nextStep(reason),
  );
}

/** For a tool that the worker was denied, a plan, or the start of the work. */
export function requestComment(dispatch: Dispatch, room: Room): string {
  const { round, reason, detail } = dispatch;
  return paragraphs(
    "## Approval needed",
    toDispatcher(round, "this needs your approval:"),
    reason === "plan_approval" ? checklist(dispatch, room, { prompts: true }) : room.quote(detail ?? ""),
    reason && nextStep(reason),
  );
}

export function taskChangedComment(): string {
  return paragraphs(
    "## Notice",
    "The task has changed since the worker was given it. The work goes back to the worker and will be audited again. This costs no attempt.",
  );
}

export function noticeComment(text: string, room: Room): string {
  return paragraphs("## Notice", "A message from the worker, which is still running:", room.quote(text));
}
