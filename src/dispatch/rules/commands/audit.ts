// The `audit` command, and what the other commands do on someone else's pull request.
import {
  andThen,
  type Decision,
  type DecisionContext,
  type DispatchChange,
  ignore,
  serviceAnswer,
} from "../../decision.js";
import type { AuditReport } from "../../model/audit-report.js";
import { predates } from "../../model/conversation.js";
import { type Dispatch, pullRequestOf } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { type PullReading, voidingChange } from "../../model/pull-audit.js";
import { hasEnded } from "../../model/states.js";
import { waitOf } from "../../waits.js";
import { postVerdict, startAudit, withReading } from "../pull-audits.js";
import { blankDispatch } from "../rounds.js";
import { withFindingsApproved } from "../runs/auditing.js";
import { enterAndRun, startRun, unchanged, withPingOptions } from "../transitions.js";
import { ack, resend, stop } from "./controls.js";

/** On the bot's own pull request, `audit` rechecks the current commit. */
export function recheck(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const { delivery, state, run, task } = dispatch;
  if (delivery?.state !== "open" || !pullRequestOf(dispatch))
    return ignore(dispatch, "not_now", "There is no open pull request to audit.");
  if (!hasEnded(state)) return ignore(dispatch, "already_live", `It is ${state}, and an audit will follow.`);
  if (run) return ignore(dispatch, "already_live", "The pull request is being worked on. Ask again later.");
  if (!task) return ignore(dispatch, "not_now", "The record of the task has been lost. Say retry.");
  return startRun({ ...dispatch, recheckAskedOn: command.place ?? dispatch.issue }, "recheck", context);
}

/** Answers whoever asked for the recheck. If the commit that had passed fails, its pass is withdrawn. */
export function answerRecheck(
  { recheckAskedOn, ...dispatch }: Dispatch,
  { summary, report }: { summary: string; report?: AuditReport },
): DispatchChange {
  if (!recheckAskedOn) return unchanged(dispatch);
  const overturns = report && !report.passed && report.commit === dispatch.audit?.commit;
  return {
    dispatch: overturns ? { ...dispatch, audit: report } : dispatch,
    effects: [serviceAnswer(recheckAskedOn, summary)],
  };
}

/** `known` is null until the pull request's first audit. */
export function commandOnPull(
  known: Dispatch | null,
  command: Commanded,
  context: DecisionContext,
): Decision {
  const { verb, reading, by, at } = command;
  if (verb === "audit" || verb === "retry") {
    const blank = {
      ...blankDispatch(command.issue, { trigger: "command", by, at }, context),
      heard: [command.id],
    };
    const current = reading && reading.pull.readAt >= (known?.pullAudit?.readAt ?? 0) ? reading : undefined;
    const decision = requestAudit(known ?? blank, command, current, context);
    return decision.ignored ? { ...decision, dispatch: known } : decision;
  }
  if (known && verb === "approve") return approveFindings(known, command, context);
  if (known && verb === "ack") return ack(known, command);
  if (known && verb === "resend") return resend(known);
  if (known && verb === "stop") return stop(known, command, context);
  const detail = `The bot only audits this pull request and never changes or merges it, so ${verb} does not apply. The commands here are audit, retry, stop, approve, ack, resend, status and help.`;
  return ignore(known, "not_now", detail);
}

/** Without a `reading` the stored one serves, since the audit reads the pull request again before it runs anything. */
function requestAudit(
  before: Dispatch,
  command: Commanded,
  reading: PullReading | undefined,
  context: DecisionContext,
): Decision {
  const { verb, via, at } = command;
  const dispatch = reading ? withReading(before, reading) : before;
  const { pullAudit: pull, state, reason, run } = dispatch;
  if (reading?.refusal) return ignore(before, "not_now", reading.refusal);
  if (pull?.state !== "open") return ignore(before, "not_now", "Only an open pull request can be audited.");

  const isUnchanged = !reading || voidingChange(before, reading) === null;
  if (isUnchanged) {
    if (verb === "retry" && run && waitOf(dispatch)?.retry === "insist")
      return unchanged({ ...dispatch, run: { ...run, insist: true } });
    if (reason === "approval_needed" && verb === "audit")
      return ignore(before, "not_now", "The audit is waiting for approval. Say approve to continue.");
    if (run?.stage === "audit") return ignore(before, "already_live", "This commit is being audited now.");
    if (verb === "audit" && (state === "done" || reason === "audit_failed"))
      return ignore(before, "not_now", "This commit has its verdict. To audit it again, say retry.");
    if (reason !== "audit_needed" && predates(command, dispatch.endedAt ?? 0))
      return ignore(
        before,
        "stale",
        "That was written before the last audit ended. Say it again if it still applies.",
      );
  }
  // In any other state, this commit's audit has been asked for before.
  const isFirstRequest = !isUnchanged || reason === "audit_needed";
  const doubt = doubtAboutCommit(pull.head, command.text, pull.fromFork && isFirstRequest);
  if (doubt) return ignore(before, "stale", doubt);

  // As on an issue, only an operator can lift the loop breaker.
  const recentRuns = via === "operator" && reason === "loop_breaker" ? [] : dispatch.recentRuns;
  return startAudit({ ...dispatch, recentRuns }, { trigger: "command", by: command.by, at }, context);
}

/**
 * No host says which commit a commenter had read, so a request to run a fork's code must name it. A short hash is not
 * enough, since an author can make two commits that share one.
 */
function doubtAboutCommit(head: string, text: string, mustBeNamed: boolean): string | null {
  const named = /^`?([0-9a-f]{7,64})\b/i.exec(text)?.[1]?.toLowerCase();
  const advice = `Read that commit, then comment \`/countersign audit ${head}\`.`;
  if (named && !head.startsWith(named))
    return `The pull request has moved on from that commit to ${head}. ${advice}`;
  if (!mustBeNamed || named === head) return null;
  return `This pull request is from a fork, so the command must give its commit's full hash. It is at ${head}. ${advice}`;
}

function approveFindings(waiting: Dispatch, command: Commanded, context: DecisionContext): Decision {
  if (waiting.reason !== "approval_needed" || !waiting.audit)
    return ignore(waiting, "nothing_to_approve", "Nothing is waiting for approval.");
  if (predates(command, waiting.waitingSince))
    return ignore(
      waiting,
      "stale",
      "That was written before this approval was asked for, so it does not cover it.",
    );
  return andThen(unchanged(withFindingsApproved(waiting, waiting.audit)), (dispatch) =>
    dispatch.audit?.passed
      ? postVerdict(dispatch, dispatch.audit, context)
      : withPingOptions(enterAndRun(dispatch, "auditing", "audit", context), { quiet: true }),
  );
}
