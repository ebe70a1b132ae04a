import { shorten } from "../../common/text.js";
import { describeRunning, type Running } from "../../common/track.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { PLANNER } from "../../dispatch/model/steps.js";
import { waitOf } from "../../dispatch/waits.js";
import { nextStep } from "../advice.js";
import { folded, paragraphs, type Room } from "../layout.js";
import { pullAuditSummary, stateLabel } from "../pull-audit.js";
import { codeSpan } from "../safe-text.js";
import { closingLine } from "../sections/closing-report.js";
import { withGrade } from "../sections/grade.js";
import { refusedHostsSection } from "../sections/refused-hosts.js";
import { costLine } from "../sections/spend.js";
import { checklist } from "../sections/steps.js";
import { baseLostWarning } from "../sections/verdict-notes.js";
import { mergeWatchLine } from "./merge-watch.js";

const PULL_REQUEST_STATES = {
  open: "is ready for review",
  merged: "is merged",
  closed: "its pull request was closed",
};

/** One or two plain sentences on where the dispatch stands. They may quote an agent. */
export function statusSummary(dispatch: Dispatch): string {
  const { state, attempt, round, detail, delivery, steps, run } = dispatch;
  if (run?.outage?.detail && !hasEnded(state)) return run.outage.detail;
  if (dispatch.pullAudit) return pullAuditSummary(dispatch, dispatch.pullAudit);
  const planning = steps.some(({ role, status }) => role === PLANNER && status === "running");
  const count = `attempt ${attempt} of ${round.maxAttempts}`;
  switch (state) {
    case "dispatched":
      return "Reading the issue and waiting for a worker.";
    case "working":
      return planning ? "The planner is at work." : `The worker is on ${count}.`;
    case "auditing":
      return `Auditing ${count}.`;
    case "rework":
      return `The audit found gaps. Waiting for a worker to start ${count}.`;
    case "done":
      if (baseLostWarning(dispatch))
        return `The work passed its audit on ${count}, but that pass no longer stands.`;
      return withGrade(
        `The work passed its audit on ${count}, and ${delivery?.pullRequest ? PULL_REQUEST_STATES[delivery.state] : "is pushed"}.`,
        dispatch,
      );
    case "waiting":
    case "stuck":
    case "cancelled":
      return detail ?? `The work is ${state}.`;
  }
}

export function statusText(dispatch: Dispatch, room: Room): string {
  const { reason, delivery, outsiderComment } = dispatch;
  return paragraphs(
    room.inline(statusSummary(dispatch)),
    delivery &&
      (delivery.pullRequest
        ? `Pull request${delivery.unpassed ? " (not passed)" : ""}: ${delivery.pullRequest}`
        : `Branch: ${codeSpan(delivery.branch)}`),
    baseLostWarning(dispatch),
    dispatch.state === "cancelled" &&
      reason !== "answered" &&
      !dispatch.archived &&
      closingLine(dispatch, room),
    mergeWatchLine(dispatch, room),
    refusedHostsSection(dispatch.round.refusedHosts),
    reason && nextStep(reason, dispatch),
    outsiderComment &&
      `The agents have not seen [a comment from outside the team](${outsiderComment.url}). To pass it on, comment ${codeSpan(`/countersign include ${outsiderComment.url}`)}.`,
  );
}

export function statusBody(dispatch: Dispatch, room: Room): string {
  return paragraphs(`## Countersign: ${stateLabel(dispatch)}`, statusDetails(dispatch, room));
}

export function statusDetails(dispatch: Dispatch, room: Room): string {
  const { run } = dispatch;
  const activity = run?.activity;
  const wait = waitOf(dispatch);
  const output = wait?.kind === "base_broken" && wait.failure?.output.trim();
  return paragraphs(
    statusText(dispatch, room),
    checklist(dispatch, room),
    runningLine(run?.running ?? [], room),
    activity &&
      `Latest: ${activity.tool ? `${codeSpan(shorten(activity.tool, 60))} ` : ""}${room.inline(activity.text, 300)}`,
    costLine(dispatch),
    output && folded("The end of its output", room.output(output)),
  );
}

/** The comment is edited only now and then, so it says when the durations were taken. */
function runningLine(running: Running[], room: Room): string | null {
  if (running.length === 0) return null;
  const now = Date.now();
  return `In progress at ${new Date(now).toISOString().slice(11, 16)} UTC: ${room.inline(describeRunning(running, now), 500)}`;
}
