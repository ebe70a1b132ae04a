// What follows a merge: the watch on it, the suspension of unreviewed merging, and the end of that suspension.
import { shorten } from "../../common/text.js";
import {
  after,
  type Decision,
  type DecisionContext,
  type DispatchChange,
  type Effect,
  ignore,
  serviceAnswer,
} from "../decision.js";
import { type Dispatch, pullNumberIn } from "../model/dispatch.js";
import type { Commanded, Event } from "../model/events.js";
import { isWatched, type WatchedMerge, type WatchEvent } from "../model/watched-merges.js";
import { showStatus, unchanged } from "./transitions.js";

/** Both limits keep the memo within its size. */
const MOST_WATCHED = 4;
const LONGEST_NAMES = 100;
/** Some trackers stamp a comment with whole seconds. */
const STAMP_ERROR_MS = 999;

/** Adds to the other rules' decision: a new landing is watched, and a `merge` command ends suspensions. */
export function withMergeWatch(
  before: Dispatch | null,
  event: Event,
  decision: Decision,
  { now }: DecisionContext,
): Decision {
  const { dispatch, effects, ignored } = decision;
  if (!before || !dispatch) return decision;
  if (event.type === "commanded" && event.verb === "merge")
    return onMergeCommand(dispatch, event, decision, now);
  if (ignored || dispatch.landing?.commit === before.landing?.commit) return decision;
  return after(effects, watchLanding(before, dispatch, now));
}

export function onWatchEvent(dispatch: Dispatch, event: WatchEvent, { now }: DecisionContext): Decision {
  if (event.type === "merging-restored") {
    const lifted = withoutSuspensions(dispatch, event.repo, event.at);
    if (!lifted && !event.isOrigin) return ignore(dispatch, "stale", "No suspension is that old.");
    return announceRestored(lifted ?? dispatch, event.repo, event.by);
  }
  const merge = dispatch.watched?.find(({ commit }) => commit === event.commit);
  if (!merge || merge.revert) return ignore(dispatch, "superseded", "That merge is not being watched.");
  const name = `The merge of pull request ${merge.pull}`;
  if (event.type === "merge-failed-ci") {
    if (merge.ciFailed || !merge.byService)
      return ignore(dispatch, "duplicate", "That calls for nothing more.");
    const why = `${name} made CI fail on ${merge.baseBranch}: ${shorten(event.checks.join(", "), LONGEST_NAMES)}.`;
    return suspend(dispatch, { ...merge, ciFailed: true }, why, now);
  }
  const reverted = { ...merge, revert: event.revert };
  if (!merge.byService) return unchanged(withMerge(dispatch, reverted));
  const suspended = suspend(dispatch, reverted, `${name} was reverted by ${event.revert.slice(0, 10)}.`, now);
  return after([{ kind: "advance-issue", to: "reverted", dispatch: suspended.dispatch }], suspended);
}

function watchLanding(before: Dispatch, dispatch: Dispatch, now: number): DispatchChange {
  const { landing, watched = [] } = dispatch;
  // The event that finds a merge can also start a round on another branch, or in another repo.
  const { target, delivery } = before;
  if (!landing || !target) return unchanged(dispatch);
  const { baseBranch, commit, at, grade, ground, pullRequest, unchecked } = landing;
  if (watched.some((known) => known.commit === commit)) return unchanged(dispatch);
  const merge: WatchedMerge = {
    repo: target.repo,
    baseBranch,
    pull: pullNumberIn(pullRequest),
    commit,
    fastForward: delivery?.heads.includes(commit) ?? false,
    at,
    grade,
    byService: ground !== null,
  };
  const newest = watched.filter((one) => isWatched(one, now)).slice(1 - MOST_WATCHED);
  const kept = watched.filter((one) => one.suspension || newest.includes(one));
  const watching = { ...dispatch, watched: [...kept, merge] };
  if (!unchecked || !merge.byService) return unchanged(watching);
  const why = `${baseBranch} moved just as pull request ${merge.pull} was merged, so the tree that landed was not checked.`;
  return suspend(watching, merge, why, now);
}

/** A revert that follows red CI is posted, but sends no second ping while the first suspension lasts. */
function suspend(before: Dispatch, merge: WatchedMerge, why: string, at: number): DispatchChange {
  const dispatch = withMerge(before, { ...merge, suspension: { why, at } });
  const detail = `${why} Unreviewed merging is suspended in ${merge.repo}.`;
  const cause = `suspended:${merge.commit}:${at}`;
  const ping: Effect[] = merge.suspension
    ? []
    : [{ kind: "alert", dispatch, reason: "merging_suspended", detail, cause }];
  const comment = merge.revert ? "merge-reverted" : "merging-suspended";
  return after([{ kind: "post", comment, dispatch, explanation: detail }, ...ping], showStatus(dispatch));
}

/** On a dispatch that holds a suspension, the command is taken even though there is nothing to merge. */
function onMergeCommand(dispatch: Dispatch, command: Commanded, decision: Decision, now: number): Decision {
  const { ignored } = decision;
  const repo = dispatch.watched?.find(({ suspension }) => suspension)?.repo ?? dispatch.target?.repo;
  if (repo === undefined || command.offHost || ignored?.reason === "duplicate") return decision;
  const at = Math.min(now, command.at + STAMP_ERROR_MS);
  const lifted = withoutSuspensions(dispatch, repo, at);
  const by = command.by.name;
  const restore: Effect = { kind: "restore-merging", repo, by, at, announced: lifted !== null };
  if (!lifted) return ignored ? decision : { ...decision, effects: [...decision.effects, restore] };
  const place = command.place ?? command.issue;
  // The refusal still matters if there is a later pull request that the person may have meant to merge.
  const refusal =
    ignored && dispatch.delivery?.state === "open" ? [serviceAnswer(place, ignored.detail)] : [];
  const reaction: Effect[] =
    command.via === "comment" && command.session === null
      ? [{ kind: "react", issue: place, comment: command.id }]
      : [];
  const earlier = ignored ? [...reaction, ...refusal] : decision.effects;
  return after([...earlier, restore], announceRestored(lifted, repo, by));
}

function announceRestored(dispatch: Dispatch, repo: string, by: string): DispatchChange {
  const explanation = `The suspension of unreviewed merging in ${repo} was ended by ${by}.`;
  return after([{ kind: "post", comment: "merging-restored", dispatch, explanation }], showStatus(dispatch));
}

/** Null if there is none to lift. A command that was written before a suspension does not lift it. */
function withoutSuspensions(dispatch: Dispatch, repo: string, upTo: number): Dispatch | null {
  const isLifted = (merge: WatchedMerge): boolean =>
    merge.repo.toLowerCase() === repo.toLowerCase() && (merge.suspension?.at ?? Infinity) <= upTo;
  if (!dispatch.watched?.some(isLifted)) return null;
  const watched = dispatch.watched.map((one) => (isLifted(one) ? { ...one, suspension: undefined } : one));
  return { ...dispatch, watched };
}

function withMerge(dispatch: Dispatch, merge: WatchedMerge): Dispatch {
  return {
    ...dispatch,
    watched: dispatch.watched?.map((one) => (one.commit === merge.commit ? merge : one)),
  };
}
