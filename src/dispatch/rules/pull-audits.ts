// Rules for someone else's pull request. Its dispatch only ever audits: it has no steps, no checkpoint and no delivery.
import {
  after,
  andThen,
  type Decision,
  type DecisionContext,
  type DispatchChange,
  ignore,
} from "../decision.js";
import { type AuditReport, pendingFindings, stoppedForApproval } from "../model/audit-report.js";
import type { Dispatch } from "../model/dispatch.js";
import type { PullAudited, Recovered } from "../model/events.js";
import { sharedFieldsSchema } from "../model/memo.js";
import { type PullReading, voidingChange } from "../model/pull-audit.js";
import { hasEnded } from "../model/states.js";
import { ENDINGS } from "./pull-request.js";
import { isUnknownRevision, withRevisionNoted } from "./revisions.js";
import { blankDispatch, type Origin } from "./rounds.js";
import { awaitApproval } from "./runs/auditing.js";
import { enter, enterAndRun, type StateReason, unchanged, withPingOptions } from "./transitions.js";

export function onPullRead(known: Dispatch | null, reading: PullReading, context: DecisionContext): Decision {
  const { pull, author, automatic, refusal } = reading;
  const origin: Origin = { trigger: "pull-request", by: author, at: context.now };
  const startsItself =
    automatic && refusal === null && pull.state === "open" && !pull.draft && !pull.fromFork;
  if (!known)
    return startsItself
      ? startAudit(withReading(blankDispatch(reading.issue, origin, context), reading), origin, context)
      : ignore(null, "not_dispatched", "Nobody has asked for an audit of this pull request.");
  if (pull.readAt < (known.pullAudit?.readAt ?? 0))
    return ignore(known, "stale", "A later reading has already been applied.");

  const was = known.pullAudit;
  if (pull.state !== "open") {
    if (!was || pull.state === was.state) return unchanged(known);
    // The rest stays as it was audited, so that a reopening can tell what has changed.
    const closed = { ...known, pullAudit: { ...was, state: pull.state, readAt: pull.readAt } };
    return hasEnded(known.state) && known.state !== "stuck"
      ? unchanged(closed)
      : endQuietly(closed, ENDINGS[pull.state], context);
  }

  const change = voidingChange(known, reading);
  const isOffered = was?.state !== "open" || was.draft !== pull.draft;
  const dispatch = withReading(known, reading);
  if (change === null) {
    if (!isOffered && known.issue.title === reading.issue.title) return unchanged(known);
    const isDue = isOffered && (known.reason === "audit_needed" || known.reason === "pull_request_closed");
    return isDue && startsItself ? startAudit(dispatch, origin, context) : unchanged(dispatch);
  }
  if (startsItself) return startAudit(dispatch, origin, context);
  return notAudited({ ...dispatch, audit: null, archived: false }, change, context);
}

export function onPullAudited(before: Dispatch, event: PullAudited, context: DecisionContext): Decision {
  const { reading, report, problem } = event;
  if (!report && problem === undefined) {
    // The run has ended, so its reading counts even if a later one has been applied.
    const pullAudit = before.pullAudit && { ...before.pullAudit, readAt: 0 };
    return onPullRead({ ...before, pullAudit }, reading, context);
  }
  if (!report) return notAudited(before, problem ?? "", context);
  const dispatch = { ...before, audit: report };
  const needsPerson = stoppedForApproval(report) || (report.passed && pendingFindings(report).length > 0);
  return needsPerson ? awaitApproval(dispatch, report, context) : postVerdict(dispatch, report, context);
}

/** Pass or fail, the verdict is for the pull request's readers, so it pings nobody. */
export function postVerdict(
  dispatch: Dispatch,
  report: AuditReport,
  context: DecisionContext,
): DispatchChange {
  const ended = report.passed
    ? withPingOptions(enter(dispatch, "done", context.now), { quiet: true })
    : endQuietly(dispatch, { reason: "audit_failed", detail: "The pull request failed its audit." }, context);
  return after([{ kind: "post", comment: "verdict", dispatch: ended.dispatch }], ended);
}

/** Supersedes any audit that is under way. */
export function startAudit(dispatch: Dispatch, origin: Origin, context: DecisionContext): DispatchChange {
  const round = { ...dispatch.round, ...origin, number: dispatch.round.number + 1, maxAttempts: 1 };
  const fresh = { ...dispatch, round, audit: null, failedAt: null, brokenBase: null, archived: false };
  return withPingOptions(enterAndRun(fresh, "auditing", "audit", context), { quiet: true });
}

export function withReading(dispatch: Dispatch, { pull, issue, target }: PullReading): Dispatch {
  return { ...dispatch, issue, target, pullAudit: pull };
}

/** A verdict's comment carries the memo of the ending, so an audit that the memo shows as running has posted none. */
export function onPullRecovered(
  known: Dispatch | null,
  event: Recovered,
  context: DecisionContext,
): Decision {
  const { issue, memo } = event;
  if (!isUnknownRevision(known, memo.revision))
    return ignore(known, "duplicate", "The pull request shows nothing new.");
  if (known?.runCount === memo.runCount && known.state === memo.state && known.reason === memo.reason)
    return unchanged(withRevisionNoted(known, memo.revision));
  const rebuilt: Dispatch = {
    ...blankDispatch(issue, memo.round, context),
    ...sharedFieldsSchema.parse(memo),
    target: memo.target,
    round: { ...memo.round, attempts: [] },
    runCount: Math.max(known?.runCount ?? 0, memo.runCount),
    revisions: known?.revisions ?? [],
    recoveredAt: memo.revision,
  };
  return andThen(unchanged(withRevisionNoted(rebuilt, memo.revision)), (dispatch) => {
    if (hasEnded(memo.state)) return unchanged(dispatch);
    // A memo does not stand for a person's word, which a fork needs.
    return memo.state === "auditing" && !memo.pullAudit?.fromFork
      ? withPingOptions(enterAndRun(dispatch, "auditing", "audit", context), { quiet: true })
      : notAudited(dispatch, "The service's record of the audit was lost.", context);
  });
}

function notAudited(dispatch: Dispatch, detail: string, context: DecisionContext): DispatchChange {
  return endQuietly(dispatch, { reason: "audit_needed", detail }, context);
}

function endQuietly(dispatch: Dispatch, why: StateReason, { now }: DecisionContext): DispatchChange {
  return withPingOptions(enter(dispatch, "cancelled", now, why), { quiet: true });
}
