// Joining and leaving the merge queue. A dispatch is in it exactly while its phase is `queued`, and then has a `merge` run.
import type { DecisionContext, DispatchChange, Effect } from "../../decision.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { MergeConditions, MergeState } from "../../model/merge.js";
import { startRun, unchanged } from "../transitions.js";
import { assessMerge } from "./conditions.js";

/** How often the head of the queue looks at unfinished CI. A webhook ends the wait sooner. */
export const CI_POLL_MS = 30_000;

export function inspectIn(delayMs = 0): Effect {
  return { kind: "inspect", delayMs };
}

/** The state for the newest commit of the open pull request. Null if there is none. */
export function mergeStateOf({ merge, delivery, endedAt }: Dispatch, now: number): MergeState | null {
  const commit = delivery?.pullRequest && delivery.state === "open" ? delivery.heads.at(-1) : undefined;
  if (commit === undefined) return null;
  if (merge?.commit === commit) return merge;
  const since = commit === delivery?.commit ? (endedAt ?? now) : now;
  const { shown = false, retargeted, stop, call, trees = [] } = merge ?? {};
  // The host may be merging the earlier commit, which is then still the service's merge.
  const called = call ? { call: { ...call, leftAt: call.leftAt ?? now }, trees } : { trees: [] };
  const blank = { earlier: [], phase: "waiting" as const, ground: null, reasons: [], tries: 0 };
  return { commit, since, shown, retargeted, stop, ...blank, ...called };
}

export function isUnderWay({ phase }: MergeState): boolean {
  return phase === "queued" || phase === "handed-over";
}

/** Ends the `merge` run too. If the host may have been asked, inspections find out what came of that. */
export function leaveQueue(
  dispatch: Dispatch,
  before: MergeState,
  reasons: string[],
  now: number,
): DispatchChange {
  const isCutShort = before.call !== undefined && before.call.leftAt === undefined;
  const merge: MergeState = {
    ...before,
    phase: "waiting",
    ground: null,
    reasons,
    delay: undefined,
    keepsTurnUntil: undefined,
    call: before.call && { leftAt: now, ...before.call },
  };
  const run = dispatch.run?.stage === "merge" ? null : dispatch.run;
  return {
    dispatch: { ...dispatch, merge, run },
    effects: isCutShort ? [inspectIn()] : [],
  };
}

/** Takes the pull request out of the queue until someone says `merge`, and pings once. */
export function giveUpMerge(dispatch: Dispatch, failure: string, now: number): DispatchChange {
  if (!dispatch.merge) return unchanged({ ...dispatch, run: null });
  const left = leaveQueue(dispatch, { ...dispatch.merge, failure, shown: true }, [], now);
  const detail = `The pull request was not merged. ${failure}`;
  const cause = `merge:${dispatch.id}:${dispatch.runCount}`;
  const alert: Effect = { kind: "alert", dispatch: left.dispatch, reason: "merge_failed", detail, cause };
  return { dispatch: left.dispatch, effects: [...left.effects, alert] };
}

/** Moves the pull request to the phase that the conditions call for. */
export function applyConditions(
  dispatch: Dispatch,
  known: MergeState,
  conditions: MergeConditions,
  context: DecisionContext,
): DispatchChange {
  const { now } = context;
  const merge = { ...known, shown: known.shown || conditions.setting !== "never" };
  const { ground, reasons, awaitsCi } = assessMerge(dispatch, merge, conditions);
  const stay = (changes: Partial<MergeState> = {}): Dispatch => ({
    ...dispatch,
    merge: { ...merge, ...changes },
  });

  const wasHandedOver = merge.phase === "handed-over" && conditions.phase === "handed-over";
  // A run that fails a merge group causes the removal itself, and its result says why.
  if (wasHandedOver && !conditions.hostQueue?.entered && !dispatch.run)
    return giveUpMerge(
      stay({ call: undefined }),
      "It was removed from the code host's own merge queue.",
      now,
    );
  if (awaitsCi && (merge.phase === "handed-over" || now < (merge.keepsTurnUntil ?? 0)))
    return unchanged(stay({ reasons }));
  // Leaving the queue would cancel the check of a merge group that a person's enqueue has started.
  if (!ground && merge.phase === "waiting") return unchanged(stay({ reasons }));
  if (!ground) return leaveQueue(dispatch, merge, reasons, now);

  const isAnnounced = isUnderWay(merge) ? merge.ground === "proven" : (merge.delay?.dueAt ?? Infinity) <= now;
  if (ground === "proven" && !isAnnounced) {
    if (merge.phase === "delayed") return unchanged(stay());
    if (isUnderWay(merge)) {
      const left = leaveQueue(dispatch, merge, [], now);
      return { ...left, effects: [...left.effects, inspectIn()] };
    }
    const delay = { id: `${merge.commit}-${now}`, ms: conditions.delayMs, dueAt: null };
    return unchanged(stay({ phase: "delayed", ground, reasons, delay }));
  }
  if (isUnderWay(merge)) {
    const wasAwaitingCi = merge.phase === "queued" && merge.reasons.length > 0;
    const going = stay({ ground, reasons });
    return wasAwaitingCi ? startRun(going, "merge", context) : unchanged(going);
  }
  if (dispatch.run) return unchanged(stay());
  const joined = { phase: "queued", ground, reasons, tries: 0, delay: undefined, call: undefined } as const;
  return startRun(stay(joined), "merge", context);
}
