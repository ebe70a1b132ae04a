import { after, andThen, type DecisionContext, type DispatchChange } from "../../decision.js";
import { withReply } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { MergeRunResult, MergeState } from "../../model/merge.js";
import { startRoundForFeedback } from "../rounds.js";
import { startRun, unchanged } from "../transitions.js";
import { applyConditions, CI_POLL_MS, giveUpMerge, inspectIn, leaveQueue } from "./queue.js";

const MOST_TRIES = 30;
const RETRY_STEP_MS = 500;
const TURN_MS = 30 * 60 * 1000;

export function onMergeRan(
  before: Dispatch,
  result: MergeRunResult,
  context: DecisionContext,
): DispatchChange {
  const { now } = context;
  const { merge } = before;
  const dispatch = { ...before, run: null };
  if (!merge) return unchanged(dispatch);
  // The run has ended without a merge, so the host is not making one, unless its own queue has the pull request.
  const uncalled = merge.phase === "queued" ? { ...merge, call: undefined } : merge;
  const again = (next: MergeState, delayMs = 0): DispatchChange =>
    next.tries < MOST_TRIES
      ? startRun({ ...dispatch, merge: { ...next, tries: next.tries + 1 } }, "merge", context, { delayMs })
      : giveUpMerge(
          { ...dispatch, merge: uncalled },
          `The base kept moving, or the code host was not ready, in ${MOST_TRIES} tries.`,
          now,
        );

  switch (result.kind) {
    case "checked": {
      const { tree, catchUp } = result;
      const call = merge.ground && !catchUp ? { ground: merge.ground } : undefined;
      return again({ ...withTree(merge, tree), catchUp, call, reasons: [] });
    }
    case "caught-up":
      return startRun(withCatchUp(dispatch, now), "merge", context);
    case "not-yet":
      return again(merge, RETRY_STEP_MS * merge.tries);
    case "must-catch-up":
      return again({ ...uncalled, mustCatchUp: true }, RETRY_STEP_MS * merge.tries);
    case "handed-over":
      return after([inspectIn()], unchanged({ ...dispatch, merge: { ...merge, phase: "handed-over" } }));
    case "group-checked":
      // A newer group may have been formed meanwhile.
      return after([inspectIn()], unchanged({ ...dispatch, merge: withTree(merge, result.tree) }));
    case "held":
      // An earlier run may have died after its call, so `call` stays.
      return andThen(applyConditions(dispatch, merge, result.conditions, context), (next) =>
        next.merge?.phase === "queued" && !next.run
          ? startRun(next, "merge", context, { delayMs: CI_POLL_MS })
          : unchanged(next),
      );
    case "refused":
      return giveUpMerge({ ...dispatch, merge: uncalled }, result.reason, now);
    case "base-red": {
      const redBase = { commit: result.commit, why: result.why };
      return after([inspectIn()], leaveQueue(dispatch, { ...uncalled, redBase }, [], now));
    }
    case "broken": {
      const failed = { ...uncalled, failure: result.summary, command: undefined };
      return andThen(leaveQueue(dispatch, failed, [], now), (left) => sendBack(left, result, context));
    }
  }
}

function withTree(merge: MergeState, tree: string | null): MergeState {
  return tree === null || merge.trees.includes(tree)
    ? merge
    : { ...merge, trees: [...merge.trees, tree].slice(-MOST_TRIES) };
}

function sendBack(
  dispatch: Dispatch,
  { id, evidence }: { id: string; evidence: string },
  context: DecisionContext,
): DispatchChange {
  const { delivery } = dispatch;
  if (!delivery || delivery.heard.includes(id)) return unchanged(dispatch);
  const heard = { ...dispatch, delivery: { ...delivery, heard: [...delivery.heard, id] } };
  const reply = { id, author: "Countersign", body: evidence, at: context.now, passing: true };
  return startRoundForFeedback(withReply(heard, reply), context);
}

/** The branch is at the service's own merge of the base, so the pass and the ground move to that commit. */
export function withCatchUp(dispatch: Dispatch, now: number): Dispatch {
  const { merge, delivery, audit } = dispatch;
  if (!merge?.catchUp || !delivery) return dispatch;
  const { commit, base } = merge.catchUp;
  const pass = merge.recheck?.pass;
  return {
    ...dispatch,
    audit: audit?.commit === merge.commit ? { ...audit, commit, base, unsignedCommit: undefined } : audit,
    delivery: {
      ...delivery,
      ...(delivery.commit === merge.commit && { commit }),
      base,
      heads: [...delivery.heads, commit],
    },
    merge: {
      ...merge,
      commit,
      earlier: [...merge.earlier, merge.commit],
      recheck: pass ? { pass: { ...pass, base } } : undefined,
      catchUp: undefined,
      keepsTurnUntil: merge.phase === "queued" ? now + TURN_MS : undefined,
    },
  };
}
