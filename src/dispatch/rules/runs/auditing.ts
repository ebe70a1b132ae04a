import { after, type DecisionContext, type DispatchChange, type Effect } from "../../decision.js";
import { type AuditReport, pendingFindings, stoppedForApproval } from "../../model/audit-report.js";
import { baseOfDelivery, type Dispatch, type Stage } from "../../model/dispatch.js";
import type { AuditFinished, TaskChanged } from "../../model/events.js";
import type { Obstacle } from "../../model/reasons.js";
import { isTaskOutdated, withChangedComments } from "../../model/task-changes.js";
import { deliveryOf } from "../pull-request.js";
import { followUp, withAttemptReopened } from "../rounds.js";
import { withFreshSteps } from "../step-list.js";
import { enter, enterAndRun, getStuck, startRun } from "../transitions.js";

const MAX_SETBACKS = 5;

export function onAuditFinished(
  before: Dispatch,
  event: AuditFinished,
  context: DecisionContext,
): DispatchChange {
  if (isTaskOutdated(before)) return redoForChangedTask({ ...before, checkpoint: event.checkpoint }, context);
  if (stoppedForApproval(event.report))
    return awaitApproval(
      { ...before, checkpoint: event.checkpoint, audit: event.report },
      event.report,
      context,
    );
  const dispatch = withVerdict(before, event);
  const verdict: Effect = { kind: "post", comment: "verdict", dispatch };

  // A pass is the only way to a delivery, and so to `done`.
  if (event.report.passed) {
    if (pendingFindings(event.report).length === 0)
      return after([verdict], startRun(dispatch, "deliver", context));
    return awaitApproval(dispatch, event.report, context);
  }

  if (dispatch.attempt < dispatch.round.maxAttempts) {
    if (repeatsItself(dispatch)) {
      const deed = event.checkpoint.empty ? "changed nothing" : "made the same change";
      const detail = `Two attempts in a row ${deed} and failed in the same way, so a third was not tried.`;
      return followUp(getStuck(dispatch, { reason: "no_progress", detail }, context.now), context);
    }
    const next = withFreshSteps({ ...dispatch, attempt: dispatch.attempt + 1 });
    return after([verdict], enterAndRun(next, "rework", "step", context));
  }
  const attempts = dispatch.attempt === 1 ? "its only attempt" : `all ${dispatch.attempt} attempts`;
  const detail = `The work failed the audit on ${attempts}.`;
  return followUp(getStuck(dispatch, { reason: "attempts_exhausted", detail }, context.now), context);
}

export function awaitApproval(
  dispatch: Dispatch,
  report: AuditReport,
  { now }: DecisionContext,
): DispatchChange {
  const lead = report.passed
    ? "The work passed its audit, but a person must approve this:"
    : "The audit can go on only if a person approves this:";
  const detail = [lead, ...pendingFindings(report).map(({ summary }) => summary)].join(" ");
  const why = { reason: "approval_needed", detail } as const;
  const waiting = enter({ ...dispatch, choices: ["approve"] }, "waiting", now, why);
  return after([{ kind: "post", comment: "approval", dispatch: waiting.dispatch }], waiting);
}

/** The approval is remembered by the lines that it covers, so that later audits ask only about other lines. */
export function withFindingsApproved(waiting: Dispatch, report: AuditReport): Dispatch {
  const pending = pendingFindings(report);
  const findings = report.findings.map((finding) =>
    pending.includes(finding) ? { ...finding, approval: "given" as const } : finding,
  );
  const approvals = [...waiting.approvals, ...pending.map(({ digest }) => digest)];
  return { ...waiting, approvals, audit: { ...report, findings } };
}

/** An audit that stopped for the approval runs again. One that had passed goes on to the delivery. */
export function continueAfterApproval(dispatch: Dispatch, context: DecisionContext): DispatchChange {
  if (isTaskOutdated(dispatch)) return redoForChangedTask(dispatch, context);
  if (!dispatch.audit?.passed) return enterAndRun(dispatch, "auditing", "audit", context);
  const delivering = enterAndRun(dispatch, "auditing", "deliver", context);
  return after([{ kind: "post", comment: "verdict", dispatch }], delivering);
}

/** Other people's commits cost no attempt: a conflict goes to the worker, and a moved branch is audited again. */
export function onOvertaken(
  before: Dispatch,
  stage: Stage,
  obstacle: Obstacle,
  context: DecisionContext,
): DispatchChange {
  const obstacles = [...new Set([...(before.round.obstacles ?? []), obstacle])];
  const dispatch = { ...before, round: { ...before.round, setbacks: before.round.setbacks + 1, obstacles } };
  if (dispatch.round.setbacks > MAX_SETBACKS) {
    const detail = `Other commits got in the way of this work ${dispatch.round.setbacks} times in one round.`;
    return getStuck(dispatch, { reason: "conflicts", detail }, context.now);
  }
  if (stage === "deliver") return startRun(dispatch, "audit", context);
  return enterAndRun(withFreshSteps(dispatch), "working", "step", context);
}

export function onTaskChanged(
  before: Dispatch,
  { change, editedAt }: TaskChanged,
  context: DecisionContext,
): DispatchChange {
  const { task, replies } = before;
  const dispatch = {
    ...before,
    trustedText: before.editedAt === editedAt ? change.text : before.trustedText,
    task: task && { ...task, remarks: withChangedComments(task.remarks, change) },
    replies: withChangedComments(replies, change),
  };
  return redoForChangedTask(dispatch, context);
}

/** Drops any verdict on the old task, pass or failure, and costs no attempt. */
function redoForChangedTask(before: Dispatch, context: DecisionContext): DispatchChange {
  const setbacks = before.round.setbacks + 1;
  const round = { ...before.round, setbacks, taskChanged: true };
  const dispatch = withAttemptReopened({ ...before, round });
  if (setbacks > MAX_SETBACKS) {
    const detail = `The task has changed again, and the work has gone back ${MAX_SETBACKS} times in this round.`;
    return getStuck(dispatch, { reason: "task_unsettled", detail }, context.now);
  }
  const again = enterAndRun(withFreshSteps(dispatch), "working", "step", context);
  return after([{ kind: "post", comment: "task-changed", dispatch: again.dispatch }], again);
}

/** A signed copy has the audited commit's tree, so the pass moves to the copy. */
export function withLandedCommit(dispatch: Dispatch, commit: string | undefined): Dispatch {
  const { audit, round } = dispatch;
  if (!audit || commit === undefined || commit === audit.commit) return dispatch;
  const attempts = round.attempts.map((attempt) =>
    attempt.commit === audit.commit ? { ...attempt, commit } : attempt,
  );
  return {
    ...dispatch,
    audit: { ...audit, commit, unsignedCommit: audit.commit },
    round: { ...round, attempts },
  };
}

export function onDelivered(
  before: Dispatch,
  pullRequest: string | null,
  context: DecisionContext,
): DispatchChange {
  const delivery = deliveryOf(before, before.audit ?? { commit: "" }, pullRequest);
  const replies = before.replies.filter(
    ({ id, passing }) => !passing || !before.task?.remarks.some((remark) => remark.id === id),
  );
  const done = enter({ ...before, delivery, replies, checkpoint: null }, "done", context.now);
  const advance: Effect = { kind: "advance-issue", to: "delivered", dispatch: done.dispatch };
  return followUp(after([advance], done), context);
}

function repeatsItself({ round, attempt }: Dispatch): boolean {
  const [earlier, latest] = [attempt - 2, attempt - 1].map((index) => round.attempts[index]);
  if (!earlier?.fingerprint || earlier.fingerprint !== latest?.fingerprint) return false;
  return earlier.gaps.join("\n") === latest.gaps.join("\n");
}

function withVerdict(dispatch: Dispatch, { checkpoint, report }: AuditFinished): Dispatch {
  const { commit, gaps, fingerprint } = report;
  const attempts = dispatch.round.attempts.map((attempt, index) =>
    index + 1 === dispatch.attempt
      ? { ...attempt, commit, gaps, ...(fingerprint && { fingerprint }) }
      : attempt,
  );
  const base = baseOfDelivery(dispatch);
  const delivery = dispatch.delivery && base ? { ...dispatch.delivery, base } : dispatch.delivery;
  const { obstacles: _told, ...round } = dispatch.round;
  return { ...dispatch, checkpoint, delivery, audit: report, round: { ...round, attempts } };
}
