import { after, type Decision, type DecisionContext, ignore, serviceAnswer } from "../../decision.js";
import { predates } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { hasEnded } from "../../model/states.js";
import { showStatus, unchanged } from "../transitions.js";
import { passToMerge } from "./conditions.js";
import { inspectIn, isUnderWay, leaveQueue, mergeStateOf } from "./queue.js";

/** Only records the ground. The pull request joins the queue once an inspection has found all else in order. */
export function merge(dispatch: Dispatch, command: Commanded, { now }: DecisionContext): Decision {
  if (command.offHost) {
    const detail =
      "Say `/countersign merge` on the pull request. Only its code host knows who may write to the repository.";
    return ignore(dispatch, "not_now", detail);
  }
  const pass = passToMerge(dispatch);
  const known = mergeStateOf(dispatch, now);
  if (typeof pass === "string" || !known)
    return ignore(dispatch, "not_now", `This cannot be merged. ${typeof pass === "string" ? pass : ""}`);
  if (predates(command, Math.max(known.since, known.stop?.at ?? 0))) {
    const detail = "That was written before the latest push or stop. Say it again if it still applies.";
    return ignore(dispatch, "stale", detail);
  }
  const cleared = { stop: undefined, failure: undefined, redBase: undefined, delay: undefined };
  const commanded = { ...known, ...cleared, shown: true, command: { by: command.by.name, at: command.at } };
  const next = isUnderWay(known)
    ? { ...commanded, ground: "command" as const }
    : { ...commanded, phase: "waiting" as const, ground: null, reasons: [] };
  return { dispatch: { ...dispatch, merge: next }, effects: [inspectIn()] };
}

/** What `stop` and `pause` do once the work has ended. Null if no merge is in prospect. */
export function stopMerge(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision | null {
  const { state, delivery, landing, session } = dispatch;
  if (hasEnded(state) && delivery?.state === "merged" && landing?.ground)
    return ignore(dispatch, "not_live", "That came too late: the pull request has been merged.");
  const known = state === "done" ? mergeStateOf(dispatch, context.now) : null;
  if (!known) return null;
  const stop = { by: command.by.name, at: Math.max(command.at, known.stop?.at ?? 0) };
  if (known.stop || !(known.shown || context.mergesAutomatically)) {
    // Comments can arrive out of order, so a `merge` that was written before this may be still to come.
    const detail = `There is nothing to ${command.verb}: it is already done.`;
    return command.via === "comment"
      ? ignore({ ...dispatch, merge: { ...known, stop } }, "not_live", detail)
      : null;
  }
  if (predates(command, known.command?.at ?? 0))
    return ignore(dispatch, "stale", `That ${command.verb} was written before the latest \`merge\`.`);

  const left = leaveQueue(dispatch, { ...known, stop, command: undefined, shown: true }, [], context.now);
  const doubt =
    "This may have come too late, since the code host was about to be asked to merge. The pull request will say.";
  const answer = known.call ? [serviceAnswer(command.place ?? command.issue, doubt)] : [];
  // The status carries a new memo, so that a restored backup cannot undo the stop.
  return after([...left.effects, ...answer], (session === null ? showStatus : unchanged)(left.dispatch));
}
