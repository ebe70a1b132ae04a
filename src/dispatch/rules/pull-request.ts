import {
  after,
  andThen,
  type Decision,
  type DecisionContext,
  type DispatchChange,
  type Effect,
  ignore,
  serviceAnswer,
} from "../decision.js";
import { hasUnreadReplies, withReply } from "../model/conversation.js";
import type { Delivery, Dispatch } from "../model/dispatch.js";
import type { Feedback, PullInspected } from "../model/events.js";
import { failingChecksOf } from "../model/failing-checks.js";
import { hasEnded } from "../model/states.js";
import { noteRepeatedFailures, onlyKnownChecksFail, withFailingChecks } from "./failing-ci.js";
import { withCatchUp } from "./merging/runs.js";
import { happenedAfterEnding, startRoundForFeedback } from "./rounds.js";
import { interrupt, showStatus, startRun, unchanged } from "./transitions.js";
import { tidy } from "./upkeep.js";

const REMEMBERED = 200;
const ENDINGS = {
  merged: { reason: "merged", detail: "The pull request was merged." },
  closed: { reason: "pull_request_closed", detail: "The pull request was closed without being merged." },
} as const;

export function deliveryOf(
  { target, delivery, round }: Dispatch,
  { commit, base }: { commit: string; base?: string },
  pullRequest: string | null,
): Delivery | null {
  const { heads = [], heard = [], followUps = 0 } = delivery ?? {};
  // A person who asked for this round is told again if a check still fails after it.
  const failing = failingChecksOf(delivery).map((check) => ({
    ...check,
    reported: check.reported && round.trigger === "pull-request",
  }));
  return (
    target && {
      branch: target.branch,
      pullRequest,
      state: "open",
      commit,
      ...(base && { base }),
      heads: remember(heads, commit),
      heard,
      followUps,
      ...(delivery?.pushedTo && { pushedTo: true }),
      ...(failing.length > 0 && { failing }),
    }
  );
}

export function onPublished(
  before: Dispatch,
  { pullRequest, ...pushed }: { commit: string; base?: string; pullRequest: string | null },
): DispatchChange {
  const delivery = deliveryOf(before, pushed, pullRequest);
  const dispatch = { ...before, run: null, delivery: delivery && { ...delivery, unpassed: true } };
  const text = `The work is published at ${pullRequest ?? delivery?.branch}. It has not passed its audit.`;
  return after([serviceAnswer(dispatch.issue, text)], showStatus(dispatch));
}

export function onPullInspected(before: Dispatch, event: PullInspected, context: DecisionContext): Decision {
  const { delivery } = before;
  if (delivery?.pullRequest !== event.url || delivery.state === "merged")
    return ignore(before, "superseded", "It is not the current pull request.");
  if (event.state !== "open")
    return event.state === delivery.state
      ? unchanged(before)
      : onPullEnded(before, event.state, context, event.head);
  const open =
    delivery.state === "open"
      ? unchanged(before)
      : showStatus({ ...before, delivery: { ...delivery, state: "open" } });
  const withBase = andThen(open, (dispatch) => noteBase(dispatch, event));
  const withHead = andThen(withBase, (dispatch) => noteHead(dispatch, event.head, context));
  const withCi = andThen(withHead, (dispatch) => noteRepeatedFailures(dispatch, event, context.now));
  return andThen(withCi, (dispatch) => actOnFeedback(dispatch, event, context));
}

/** Cancels a live or stuck round, since its work was meant for the pull request that has ended. */
export function onPullEnded(
  before: Dispatch,
  how: keyof typeof ENDINGS,
  { now }: DecisionContext,
  head?: string,
): DispatchChange {
  const { delivery, state } = before;
  // An undelivered checkpoint is the only copy of that work, so it stays until retention.
  const checkpoint = before.checkpoint?.commit === delivery?.commit ? null : before.checkpoint;
  const dispatch = { ...before, checkpoint, delivery: delivery && { ...delivery, state: how } };
  const ended =
    hasEnded(state) && state !== "stuck"
      ? showStatus({ ...dispatch, run: null })
      : interrupt(dispatch, "cancelled", now, ENDINGS[how]);
  const closing: Effect[] =
    how === "merged" ? [{ kind: "advance-issue", to: "merged", dispatch: ended.dispatch }] : [];
  return after([...closing, ...tidyAfterPull(ended.dispatch, head)], ended);
}

export function tidyAfterPull(dispatch: Dispatch, head?: string): Effect[] {
  const { delivery, checkpoint, cutShort, lostRun } = dispatch;
  const merged = delivery?.state === "merged";
  const branch = merged && head ? { name: delivery.branch, head } : undefined;
  const undelivered = (checkpoint && checkpoint.commit !== delivery?.commit) || cutShort || lostRun;
  return tidy(undelivered ? { ...dispatch, runCount: 0 } : dispatch, branch);
}

/** People can change the base of a pull request, and bring more of the base into its branch. */
function noteBase(before: Dispatch, { baseBranch, mergeBase }: PullInspected): DispatchChange {
  const { target, delivery } = before;
  if (!target || !delivery || !baseBranch) return unchanged(before);
  const seen = mergeBase?.delivered === delivery.commit ? mergeBase : undefined;
  const base = seen?.commit ?? delivery.base;
  const wasLost = delivery.baseLost ?? false;
  const baseLost = seen ? seen.commit === null : wasLost;
  if (baseBranch === target.baseBranch && base === delivery.base && baseLost === wasLost)
    return unchanged(before);
  const dispatch = {
    ...before,
    target: { ...target, baseBranch },
    delivery: { ...delivery, ...(base && { base }), baseLost },
  };
  if (baseLost === wasLost) return unchanged(dispatch);
  // A session that has ended shows no more statuses.
  const needsComment = baseLost && dispatch.session !== null && hasEnded(dispatch.state);
  return after(needsComment ? [{ kind: "post", comment: "base-lost", dispatch }] : [], showStatus(dispatch));
}

/** A live round merges people's commits itself. Otherwise they get a `recheck`, which only sets the commit status. */
function noteHead(before: Dispatch, head: string | undefined, context: DecisionContext): DispatchChange {
  const { delivery, task, state, run } = before;
  if (head && head === before.merge?.catchUp?.commit) return unchanged(withCatchUp(before, context.now));
  const canRecheck = task !== null && hasEnded(state) && run?.stage !== "publish";
  if (!canRecheck || !delivery || !head || delivery.heads.includes(head)) return unchanged(before);
  const heads = remember(delivery.heads, head);
  return startRun({ ...before, delivery: { ...delivery, heads, pushedTo: true } }, "recheck", context);
}

function actOnFeedback(before: Dispatch, event: PullInspected, context: DecisionContext): DispatchChange {
  const { delivery, state } = before;
  const unhandled = (event.feedback ?? []).filter(
    (item) => !delivery?.heard.includes(item.remark.id) && isActionable(before, item, event),
  );
  if (!delivery || unhandled.length === 0) return unchanged(before);

  const heard = unhandled.reduce((ids, { remark }) => remember(ids, remark.id), delivery.heard);
  const ci = unhandled.find(({ kind }) => kind === "ci");
  const withFeedback = unhandled.reduce<Dispatch>(
    (dispatch, { kind, remark, at }) =>
      withReply(dispatch, {
        ...remark,
        at: kind === "review" ? at : context.now,
        passing: kind !== "review",
      }),
    withFailingChecks({ ...before, delivery: { ...delivery, heard } }, (ci && event.failedChecks) ?? []),
  );
  // A live round passes the feedback to the worker. Feedback from before a cancel starts no round.
  const stopped = state === "cancelled" && !unhandled.some(({ at }) => happenedAfterEnding(before, at));
  if (!hasEnded(state) || stopped) return unchanged(withFeedback);
  const ciAlone = unhandled.length === 1 && !hasUnreadReplies(before);
  return startRoundForFeedback(withFeedback, context, ciAlone ? ci?.remark.id : undefined);
}

/** CI failures and conflicts count only on the last known tip. A CI failure on a person's commit is left to them. */
function isActionable(dispatch: Dispatch, { kind }: Feedback, event: PullInspected): boolean {
  const { state, delivery } = dispatch;
  const { head } = event;
  if (kind === "review") return true;
  if (kind === "ci" && onlyKnownChecksFail(dispatch, event)) return false;
  return (
    state === "done" && head === delivery?.heads.at(-1) && (kind === "conflict" || head === delivery?.commit)
  );
}

function remember(known: string[], id: string): string[] {
  return [...known.filter((other) => other !== id), id].slice(-REMEMBERED);
}
