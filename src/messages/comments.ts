import type { Dispatch } from "../dispatch/dispatch.js";
import { nextStep } from "./advice.js";
import { attemptOf, commitLink, paragraphs, type Room } from "./layout.js";

export function workReportComment({ attempt, round, checkpoint, target }: Dispatch, room: Room): string {
  const report = round.attempts[attempt - 1]?.report.trim();
  return paragraphs(
    `## Work report: ${attemptOf({ attempt, round })}`,
    report ? room.quote(report) : "The worker gave no report.",
    checkpoint &&
      `This is the worker's own account of ${commitLink(target, checkpoint.commit)}. The audit comes next.`,
  );
}

export function questionComment({ round, reason, detail }: Dispatch, room: Room): string {
  return paragraphs(
    "## Question",
    `${round.by.mention}, the work is waiting for an answer to this:`,
    room.quote(detail ?? ""),
    reason && nextStep(reason),
  );
}

export function answerComment(
  { text, from }: { text: string; from: "service" | "worker" },
  room: Room,
): string {
  return paragraphs("## Answer", from === "worker" ? room.quote(text) : room.inline(text));
}
