import { after, andThen, type DecisionContext, type DispatchChange } from "../decision.js";
import { isSince, unreadReplies } from "../model/conversation.js";
import { type Dispatch, dispatchIdOf, NO_PERMISSIONS, type Round } from "../model/dispatch.js";
import type { Issue } from "../model/issue.js";
import { hasEnded } from "../model/states.js";
import { NEW_TALLY } from "../model/tally.js";
import { UNTRIAGED } from "../model/triage.js";
import { NOTHING_SPENT } from "../model/usage.js";
import { enter, enterAndRun, unchanged, withPingOptions } from "./transitions.js";

const ONLY_ASKED = {
  state: "cancelled",
  reason: "answered",
  detail: "The question was answered, and no change was made.",
} as const;

/** The fields that a new dispatch starts without, and that retention empties again. */
export const NO_DETAILS = {
  beforeReply: null,
  brokenBase: null,
  approvals: [],
  trustedText: null,
  replies: [],
  heard: [],
  task: null,
  steps: [],
  plan: null,
  requestedPlan: null,
  question: null,
  checkpoint: null,
  audit: null,
  guidance: "",
  choices: [],
  cutShort: null,
  lostRun: null,
  recentRuns: [],
} satisfies Partial<Dispatch>;

export type Origin = Pick<Round, "trigger" | "by" | "at" | "place">;

/** A dispatch before its first round. Never stored: pass it to `startRound`. */
export function blankDispatch(issue: Issue, origin: Origin, context: DecisionContext): Dispatch {
  return {
    ...NO_DETAILS,
    id: dispatchIdOf(issue),
    issue,
    state: "dispatched",
    reason: null,
    detail: null,
    createdAt: context.now,
    updatedAt: context.now,
    endedAt: null,
    round: newRound(0, origin, context),
    attempt: 1,
    waitingSince: 0,
    session: null,
    textDigest: null,
    editedAt: 0,
    repliesLost: false,
    target: null,
    triage: UNTRIAGED,
    spent: NOTHING_SPENT,
    tally: NEW_TALLY,
    run: null,
    runCount: 0,
    delivery: null,
    pausedAt: null,
    failedAt: null,
    acknowledged: false,
    confirmed: false,
    blockers: [],
    permissions: NO_PERMISSIONS,
    revisions: [],
    recoveredAt: 0,
    archived: false,
  };
}

/** The checkpoint and the last audit carry over, so that the worker goes on from where it was. */
export function startRound(dispatch: Dispatch, origin: Origin, context: DecisionContext): DispatchChange {
  const round = newRound(dispatch.round.number + 1, origin, context);
  const permissions = { ...NO_PERMISSIONS, always: dispatch.permissions.always };
  // This round cancels the recheck of a person's push. Forget that push, so that it is rechecked if the round
  // delivers nothing.
  const delivery =
    dispatch.delivery &&
    dispatch.run?.stage === "recheck" &&
    dispatch.delivery.heads.at(-1) !== dispatch.delivery.commit
      ? { ...dispatch.delivery, heads: dispatch.delivery.heads.slice(0, -1) }
      : dispatch.delivery;
  const next = { ...dispatch, round, delivery, permissions, attempt: 1, beforeReply: null, archived: false };
  return rereadIssue({ ...next, failedAt: null }, context);
}

/** Starts the read stage. A `publish` that is under way finishes first. */
export function rereadIssue(dispatch: Dispatch, context: DecisionContext): DispatchChange {
  return dispatch.run?.stage === "publish"
    ? enter(dispatch, "dispatched", context.now)
    : enterAndRun(dispatch, "dispatched", "read", context);
}

/** A reply may need only an answer, so this round keeps the earlier state for `undoRound`. */
export function startRoundForReply(
  dispatch: Dispatch,
  origin: Origin,
  context: DecisionContext,
  ciReply?: string,
): DispatchChange {
  const { state, reason, detail, round, attempt } = hasEnded(dispatch.state)
    ? dispatch
    : { ...dispatch, ...ONLY_ASKED };
  const beforeReply = { state, reason, detail, round, attempt, ...(ciReply && { ciReply }) };
  return andThen(startRound(dispatch, origin, context), (started) => unchanged({ ...started, beforeReply }));
}

/** Puts the dispatch back as it was before the reply, if it has had no attempt since. */
export function undoRound(dispatch: Dispatch, now: number): DispatchChange | null {
  if (!dispatch.beforeReply || dispatch.round.attempts.length > 0) return null;
  const { state, reason, detail, round, attempt, left } = dispatch.beforeReply;
  const restored = {
    ...dispatch,
    ...left,
    round: round.number === 0 ? dispatch.round : round,
    attempt,
    beforeReply: null,
  };
  const why = reason ? { reason, detail: detail ?? "" } : undefined;
  const undone = withPingOptions(enter(restored, state, now, why), { quiet: true });
  return dispatch.round.foundMerged
    ? after([{ kind: "advance-issue", to: "merged", dispatch: undone.dispatch }], undone)
    : undone;
}

/** Withdraws the current attempt's report and any undelivered pass, because the worker has more to do. */
export function withAttemptReopened(dispatch: Dispatch): Dispatch {
  const { round, attempt, audit, delivery } = dispatch;
  return {
    ...dispatch,
    round: { ...round, attempts: round.attempts.slice(0, attempt - 1) },
    audit: audit?.passed && audit.commit !== delivery?.commit ? null : audit,
    beforeReply: null,
  };
}

/** A reply that came too late for the round that has just ended starts the next one. */
export function followUp(ending: DispatchChange, context: DecisionContext): DispatchChange {
  const unread = unreadReplies(ending.dispatch);
  if (unread.length === 0) return ending;
  const { delivery, heard } = ending.dispatch;
  // A mention in a review is in both lists, and starts a round as any comment does.
  if (unread.every(({ id }) => delivery?.heard.includes(id) && !heard.includes(id)))
    return andThen(ending, (ended) => startRoundForFeedback(ended, context));
  const { by, at } = ending.dispatch.round;
  return andThen(ending, (ended) => startRoundForReply(ended, { trigger: "command", by, at }, context));
}

/** Every such round counts towards `maxFollowUps`. At the limit, a dispatch that is already stuck keeps its reason. */
export function startRoundForFeedback(
  ended: Dispatch,
  context: DecisionContext,
  ciReply?: string,
): DispatchChange {
  const { delivery, round, state } = ended;
  if (delivery?.state !== "open" || round.withdrawn) return unchanged(ended);
  if (delivery.followUps < context.maxFollowUps) {
    const counted = { ...ended, delivery: { ...delivery, followUps: delivery.followUps + 1 } };
    return startRoundForReply(
      counted,
      { trigger: "pull-request", by: round.by, at: context.now },
      context,
      ciReply,
    );
  }
  if (state === "stuck") return unchanged(ended);
  const detail = `Reviews, failing CI and conflicts have started ${delivery.followUps} rounds on the pull request, and there is more.`;
  const why = { reason: "follow_ups_exhausted", detail } as const;
  const stuck = enter({ ...ended, archived: false }, "stuck", context.now, why);
  return after([{ kind: "escalate", dispatch: stuck.dispatch, failures: [] }], stuck);
}

export function happenedAfterEnding({ endedAt }: Dispatch, at: number): boolean {
  return endedAt !== null && isSince(at, endedAt);
}

function newRound(number: number, origin: Origin, { maxAttempts }: DecisionContext): Round {
  const { trigger, by, at, place } = origin;
  const progress = { withdrawn: false, setbacks: 0, baseReported: false, attempts: [] };
  return { number, trigger, by, at, ...(place && { place }), maxAttempts, ...progress };
}
