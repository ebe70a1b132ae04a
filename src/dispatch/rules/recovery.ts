import { type Decision, type DecisionContext, type DispatchChange, ignore } from "../decision.js";
import type { AuditReport } from "../model/audit-report.js";
import { isSince, REMEMBERED_COMMENTS, type Reply, withReplies } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Event, Recovered } from "../model/events.js";
import type { Task } from "../model/issue.js";
import { type Memo, sharedFieldsSchema } from "../model/memo.js";
import { hasEnded } from "../model/states.js";
import { waitOf } from "../waits.js";
import { withdraw } from "./requests.js";
import { isUnknownRevision, withRevisionNoted } from "./revisions.js";
import { blankDispatch } from "./rounds.js";
import { withdrawalIn } from "./runs/reading.js";
import { withFreshSteps } from "./step-list.js";
import { enter, enterAndRun, getStuck } from "./transitions.js";

// Rebuilds a dispatch from the memo on its issue, after Redis was lost or restored from a backup.

const LOST = "The service's records of this issue were lost or restored from a backup";

export function onRecovered(known: Dispatch | null, event: Recovered, context: DecisionContext): Decision {
  const { memo } = event;
  if (!isUnknownRevision(known, memo.revision))
    return ignore(known, "duplicate", "The issue shows nothing new.");
  const { delivery, watched } = memo;
  if (known && hasSameProgress(known, memo))
    return announceQuietly(withRevisionNoted({ ...known, delivery, watched }, memo.revision));

  const rebuilt = rebuild(known, event, context);
  const lacksReplies = isAnythingMissing(rebuilt.replies, event);
  const dispatch = { ...rebuilt, repliesLost: rebuilt.repliesLost || lacksReplies };
  if (hasEnded(memo.state)) return announceQuietly(dispatch);
  // A stop does not check the tracker first, so it may have come between the restore and this recovery.
  if (known?.state === "cancelled" && known.reason && (known.endedAt ?? 0) > memo.revision) {
    const why = { reason: known.reason, detail: known.detail ?? "" };
    return enter(dispatch, "cancelled", known.endedAt ?? context.now, why);
  }
  return resumeRecovered(dispatch, event, lacksReplies, context);
}

/** After a restore, the sweep finds requests and commands that were handled before the loss. They must not run twice. */
export function predatesRecovery({ recoveredAt }: Dispatch, event: Event): boolean {
  const fromTracker = event.type === "requested" || (event.type === "commanded" && event.via === "comment");
  return fromTracker && !isSince(event.at, recoveredAt);
}

/** True if the memo is at the same run and state as the store, whose fuller record is then kept. */
function hasSameProgress(known: Dispatch, memo: Memo): boolean {
  if (known.run || memo.run) return known.run?.id === memo.run?.id;
  return known.runCount === memo.runCount && known.state === memo.state && known.reason === memo.reason;
}

function resumeRecovered(
  dispatch: Dispatch,
  event: Recovered,
  lacksReplies: boolean,
  context: DecisionContext,
): DispatchChange {
  const { memo, task } = event;
  const stage = memo.run?.stage;
  const isFinished = task !== null && (memo.workWaits || stage === "audit" || stage === "deliver");
  const giveUp = (what: string): DispatchChange => {
    const why = { reason: "records_lost", detail: `${LOST}, and ${what}.` } as const;
    return getStuck(dispatch, why, context.now, [], isFinished ? "audit" : dispatch.failedAt);
  };

  // A round on a later branch may have been asked for after a merge had closed the issue.
  const followsMerge = dispatch.target?.predecessors !== undefined && dispatch.round.trigger === "command";
  const withdrawal = followsMerge ? null : withdrawalIn(event, dispatch);
  if (withdrawal) return withdraw(dispatch, withdrawal, memo.revision);
  if (!task && memo.textDigest !== null) return giveUp("its text has changed since");
  if (lacksReplies)
    return giveUp("with them something that was said outside the issue's comments, such as in a review");
  // A memo is never trusted for a pass, so work that was about to be approved or delivered is audited again.
  if (isFinished && memo.reason !== "paused") return enterAndRun(dispatch, "auditing", "audit", context);
  if (memo.hasSteps) return giveUp("with them the steps that it was following");
  if (task && stage === "step") {
    const state = dispatch.attempt > 1 ? "rework" : "dispatched";
    return enterAndRun(withFreshSteps(dispatch), state, "step", context);
  }
  if (stage === "read" || stage === "watch") return enterAndRun(dispatch, "dispatched", "read", context);
  const wait = waitOf(dispatch);
  if (wait?.inMemo)
    return announceQuietly(wait.resumesAt === "asking-step" ? withFreshSteps(dispatch) : dispatch);
  return giveUp("with them what it was waiting for");
}

/** This state was announced before the loss, so there is no comment and no ping. */
function announceQuietly(dispatch: Dispatch): DispatchChange {
  return { dispatch, effects: [{ kind: "announce", dispatch, quiet: true, repeat: true }] };
}

/** The memo, with whatever the store still has that goes with it. */
function rebuild(known: Dispatch | null, event: Recovered, context: DecisionContext): Dispatch {
  const { issue, memo, task } = event;
  const { revision, reported, failedAudit, effort } = memo;
  const blank = blankDispatch(issue, memo.round, context);
  const { heard, approvals, guidance, revisions, runCount, trustedText } = known ?? blank;
  const replies = repliesAfter(known?.replies ?? [], event);
  const attempts = known?.round.number === memo.round.number ? known.round.attempts : [];
  const rebuilt: Dispatch = {
    ...blank,
    ...sharedFieldsSchema.parse(memo),
    target: memo.target,
    checkpoint: memo.checkpoint,
    textDigest: memo.textDigest,
    tally: known?.tally ?? { ...blank.tally, ...effort },
    replies,
    // A memo shortens a long question, which cuts off the choices at its end.
    question: (memo.question?.endsWith("…") && event.lastQuestion) || memo.question,
    approvals,
    guidance,
    revisions,
    runCount: Math.max(runCount, memo.runCount),
    heard: [...new Set([...heard, ...memo.heard])].slice(-REMEMBERED_COMMENTS),
    round: {
      ...memo.round,
      attempts: Array.from(
        { length: reported },
        (_, index) => attempts[index] ?? { report: "", commit: null, gaps: [], lost: true },
      ),
    },
    trustedText: task ? { title: task.title, description: task.description } : trustedText,
    task: task ? taskAsGiven(task, replies, memo) : (known?.task ?? null),
    failedAt: task && memo.failedAt && "audit",
    audit: lastAudit(known, failedAudit),
    recoveredAt: revision,
  };
  return withRevisionNoted(rebuilt, revision);
}

/** The replies that the store still has, and what the thread adds to a plain reading of the issue. */
function repliesAfter(known: Reply[], { thread, memo }: Recovered): Reply[] {
  // A backup already has the operator's earliest replies, under other ids than those of the bot's comments.
  const inBackup = thread
    .filter(({ relayed }) => relayed)
    .slice(0, known.filter(({ relayed }) => relayed).length);
  const added = thread
    .filter((reply) => !inBackup.includes(reply) && !known.some(({ id }) => id === reply.id))
    .filter((reply) => reply.relayed || reply.question || (!hasEnded(memo.state) && isNewTo(memo, reply)))
    .map((reply) => (reply.relayed ? reply : { ...reply, aside: true }));
  return [...known, ...added].slice(-REMEMBERED_COMMENTS);
}

/** Leaves out comments newer than the memo. If they were part of the task, their webhooks would be ignored as duplicates. */
function taskAsGiven(task: Task, replies: Reply[], memo: Memo): Task {
  const whole = withReplies(task, replies);
  return { ...whole, remarks: whole.remarks.filter((remark) => !isNewTo(memo, remark)) };
}

function isNewTo({ heard, revision }: Memo, { id, at, digest }: Reply): boolean {
  return digest !== undefined && at !== undefined && isSince(at, revision) && !heard.includes(id);
}

function isAnythingMissing(replies: Reply[], { memo, thread }: Recovered): boolean {
  const kept = new Set([...replies, ...thread].map(({ id }) => id));
  return (
    memo.offIssue.some((id) => !kept.has(id)) ||
    replies.filter(({ relayed }) => relayed).length < memo.relayed ||
    replies.filter(({ question }) => question).length < memo.answered
  );
}

function lastAudit(known: Dispatch | null, failed: Memo["failedAudit"]): AuditReport | null {
  if (!failed) return null;
  if (known?.audit?.commit === failed.commit && !known.audit.passed) return known.audit;
  const unknown = { checks: [], proof: null, findings: [], auditors: [], criteria: [], caveats: [] };
  return { ...unknown, ...failed, passed: false };
}
