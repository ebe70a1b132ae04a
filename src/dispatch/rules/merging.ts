// Keeps `Dispatch.merge` in step with whatever the other rules decide, and the pull request's comment with it.
import { isDeepStrictEqual } from "node:util";
import { after, andThen, type Decision, type DecisionContext, type DispatchChange } from "../decision.js";
import type { Dispatch } from "../model/dispatch.js";
import type { Event, MergeAnnounced, PullInspected } from "../model/events.js";
import { gradeOf } from "../model/grade.js";
import type { Landing } from "../model/landing.js";
import { type MergeState, mergeStateSchema, type SeenMerge } from "../model/merge.js";
import { knownObstacle, passToMerge } from "./merging/conditions.js";
import { applyConditions, inspectIn, leaveQueue, mergeStateOf } from "./merging/queue.js";
import { startRun, unchanged } from "./transitions.js";

/** After this long, a call to the host that was under way has either merged or failed. */
const CALL_SETTLES_MS = 20_000;
/** A timer and the tracker's clock may differ by this much. */
const CLOCK_SLACK_MS = 2000;
const RESTORED = "The service's records of this work were restored from a backup.";

export function withMerging(
  before: Dispatch | null,
  event: Event,
  decision: Decision,
  context: DecisionContext,
): Decision {
  const { dispatch, effects, ignored } = decision;
  if (!before || !dispatch || (dispatch === before && ignored)) return decision;
  const noted = ignored ? unchanged(dispatch) : noteEvent(before, dispatch, event, context);
  const reconciled = andThen(noted, (next) => reconcile(next, context.now));
  // Most inspections find nothing new, and must then store nothing.
  const isSame = isDeepStrictEqual(mergeFieldsOf(reconciled.dispatch), mergeFieldsOf(dispatch));
  const change = { ...reconciled, dispatch: asStored(isSame ? dispatch : reconciled.dispatch, before) };
  return {
    ...decision,
    ...after(
      effects,
      andThen(change, (next) => showMerge(before, next)),
    ),
  };
}

/** The delay starts once the comment that announces it has been written. */
export function onMergeAnnounced(
  dispatch: Dispatch,
  { delayId }: MergeAnnounced,
  now: number,
): DispatchChange {
  const { merge } = dispatch;
  if (merge?.delay?.id !== delayId || merge.delay.dueAt !== null) return unchanged(dispatch);
  const delay = { ...merge.delay, dueAt: now + merge.delay.ms };
  return { dispatch: { ...dispatch, merge: { ...merge, delay } }, effects: [inspectIn(delay.ms)] };
}

function noteEvent(
  before: Dispatch,
  dispatch: Dispatch,
  event: Event,
  context: DecisionContext,
): DispatchChange {
  const { now } = context;
  if ("merged" in event && event.merged && before.delivery?.state !== "merged")
    return unchanged({ ...dispatch, landing: landingOf(before, event.merged, now) });
  const merge = mergeStateOf(dispatch, now);
  if (!merge) return unchanged(dispatch);
  if (event.type === "pull-inspected") return onInspected(before, dispatch, merge, event, context);

  const mayMerge = merge.shown || context.mergesAutomatically;
  // A backup may be from before a stop.
  if (event.type === "recovered" && mayMerge)
    return unchanged({ ...dispatch, merge: { ...merge, command: undefined, failure: RESTORED } });

  let next = dispatch;
  if (event.type === "delivered" && dispatch.merge) {
    // A new pass, even of the same commit, replaces what was known about the old one. A stop stays.
    const outdated = { retargeted: undefined, recheck: undefined, failure: undefined, redBase: undefined };
    next = { ...dispatch, merge: { ...merge, ...outdated, reasons: [] } };
  } else if (event.type === "rechecked" && event.report?.commit === merge.commit) {
    const grade = gradeOf(event.report)?.grade;
    next = {
      ...dispatch,
      merge: { ...merge, recheck: { pass: grade ? { base: event.report.base, grade } : null } },
    };
  }
  const isFinished =
    dispatch.state === "done" &&
    (before.state !== "done" || (before.run?.stage === "recheck" && !dispatch.run));
  return { dispatch: next, effects: isFinished && mayMerge ? [inspectIn()] : [] };
}

function onInspected(
  before: Dispatch,
  inspected: Dispatch,
  known: MergeState,
  { conditions, leftHostQueue }: PullInspected,
  context: DecisionContext,
): DispatchChange {
  const { now } = context;
  let merge = known;
  if (before.target?.baseBranch !== inspected.target?.baseBranch) merge = { ...merge, retargeted: true };
  const leftAt = leftHostQueue ? merge.call?.leftAt : undefined;
  const unsettledMs = leftAt === undefined ? null : leftAt + CALL_SETTLES_MS - now;
  if (unsettledMs !== null && unsettledMs <= 0) merge = { ...merge, call: undefined };
  const later = unsettledMs !== null && unsettledMs > 0 ? [inspectIn(unsettledMs)] : [];
  const dispatch = merge === known ? inspected : { ...inspected, merge };
  // After a catch-up, the host may still report the earlier commit.
  if (!conditions || merge.earlier.includes(conditions.head)) return { dispatch, effects: later };

  const applied = after(later, applyConditions(dispatch, merge, conditions, context));
  return andThen(applied, (next) => {
    const group = conditions.hostQueue?.group;
    const { merge: state, run } = next;
    const isNew = group && state && group.commit !== state.group?.commit && conditions.head === state.commit;
    // A status on the group would let the host merge a pull request that is being taken out of its queue.
    const isLeaving = state?.call?.leftAt !== undefined;
    if (isNew && !run && !isLeaving && conditions.issue === "stands" && typeof passToMerge(next) !== "string")
      return startRun({ ...next, merge: { ...state, group } }, "merge", context);
    const left = (state?.delay?.dueAt ?? Infinity) - now;
    return { dispatch: next, effects: left > 0 && left < CLOCK_SLACK_MS ? [inspectIn(left)] : [] };
  });
}

/** Nothing stays queued without its pass and its run, and no `merge` run goes on without the pass. */
function reconcile(dispatch: Dispatch, now: number): DispatchChange {
  const { merge: known, run, state, delivery, archived } = dispatch;
  if (!known) return unchanged(dispatch);
  const merge = archived ? null : mergeStateOf(dispatch, now);
  if (!merge) {
    const stopped = run?.stage === "merge" ? null : run;
    // A closed pull request may be reopened, and its stop must then still hold.
    if (delivery?.state !== "closed" || archived)
      return unchanged({ ...dispatch, merge: undefined, run: stopped });
    return unchanged(
      leaveQueue(dispatch, { ...known, command: undefined, call: undefined }, [], now).dispatch,
    );
  }
  const obstacle = knownObstacle(dispatch, merge);
  const hasPass = typeof passToMerge(dispatch) !== "string";
  const lostRun = merge.phase === "queued" && run?.stage !== "merge";
  if (!obstacle && !lostRun) return unchanged(merge === known ? dispatch : { ...dispatch, merge });
  const reasons = obstacle ? [obstacle] : [];
  // A person may put a stopped pull request in the host's own queue, and its merge group is still checked.
  return merge.phase === "waiting" && hasPass
    ? unchanged({ ...dispatch, merge: { ...merge, reasons } })
    : leaveQueue(dispatch, state === "done" ? merge : { ...merge, command: undefined }, reasons, now);
}

/** The rules clear a field by making it undefined, which Redis would not give back. */
function asStored(dispatch: Dispatch, before: Dispatch): Dispatch {
  if (dispatch.merge === before.merge) return dispatch;
  const { merge, ...rest } = dispatch;
  return merge ? { ...rest, merge: mergeStateSchema.parse(JSON.parse(JSON.stringify(merge))) } : rest;
}

/** The fields that these rules can change, as they would be stored. */
function mergeFieldsOf({ merge, landing, run }: Dispatch): unknown {
  return JSON.parse(JSON.stringify([merge, landing, run?.id]));
}

function showMerge(before: Dispatch, dispatch: Dispatch): DispatchChange {
  const { merge, landing } = dispatch;
  if (landing !== before.landing && before.merge?.shown) {
    const notice = { kind: "show-merge", dispatch: before, merge: before.merge, landing } as const;
    return { dispatch, effects: [notice] };
  }
  const shown = (state?: MergeState): unknown =>
    state?.shown && [
      state.commit,
      state.phase,
      state.ground,
      state.reasons,
      state.delay?.id,
      state.phase === "waiting" && state.call !== undefined,
    ];
  if (!merge?.shown || isDeepStrictEqual(shown(merge), shown(before.merge))) return unchanged(dispatch);
  return { dispatch, effects: [{ kind: "show-merge", dispatch, merge }] };
}

function landingOf({ delivery, target, audit, merge }: Dispatch, seen: SeenMerge, now: number): Landing {
  const audited = audit?.commit === seen.head ? gradeOf(audit)?.grade : undefined;
  const rechecked = merge?.commit === seen.head ? merge.recheck?.pass?.grade : undefined;
  const unchecked = merge?.call && !merge.trees.includes(seen.tree ?? "");
  return {
    pullRequest: delivery?.pullRequest ?? "",
    baseBranch: target?.baseBranch ?? "",
    commit: seen.commit,
    at: now,
    grade: rechecked ?? audited ?? null,
    ground: merge?.call?.ground ?? null,
    ...(unchecked && { unchecked }),
  };
}
