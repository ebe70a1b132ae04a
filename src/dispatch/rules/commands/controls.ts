import { type Decision, type DecisionContext, ignore } from "../../decision.js";
import { holdsWork } from "../../model/audit-report.js";
import { predates } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { hasEnded } from "../../model/states.js";
import { waitOf } from "../../waits.js";
import { stopMerge } from "../merging/commands.js";
import { interrupt, startRun, unchanged, withPingOptions } from "../transitions.js";
import { resumeWork } from "./end-wait.js";

// The commands that steer the work without adding to the task.

export function stop(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const detail = `Stopped by ${command.by.name}.`;
  return (
    stopMerge(dispatch, command, context) ??
    refuseUnlessLive(dispatch, command) ??
    interrupt(dispatch, "cancelled", command.at, { reason: "stopped", detail })
  );
}

export function pause(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const refusal = stopMerge(dispatch, command, context) ?? refuseUnlessLive(dispatch, command);
  if (refusal) return refusal;
  if (!dispatch.run)
    return ignore(dispatch, "not_now", "There is nothing to pause: it is already waiting for a person.");
  const earlier = waitOf(dispatch) && dispatch.detail ? ` It was waiting already: ${dispatch.detail}` : "";
  const why = { reason: "paused", detail: `Paused by ${command.by.name}.${earlier}` } as const;
  const paused = interrupt({ ...dispatch, pausedAt: dispatch.run.stage }, "waiting", context.now, why);
  return withPingOptions(paused, { quiet: true });
}

export function resume(dispatch: Dispatch, _command: Commanded, context: DecisionContext): Decision {
  const wait = waitOf(dispatch);
  if (wait?.endedBy === "resume") return resumeWork(dispatch, wait, context);
  const hint = hasEnded(dispatch.state) ? " To start a new round, say retry." : "";
  const detail = `There is nothing to resume: it is ${dispatch.state}, not paused.${hint}`;
  return ignore(dispatch, "not_now", detail);
}

export function publish(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const obstacle = whyNotPublishable(dispatch);
  if (obstacle) return ignore(dispatch, "not_now", obstacle);
  if (predates(command, dispatch.endedAt ?? 0)) {
    const detail = "That was written before this work got stuck. Say it again if it still applies.";
    return ignore(dispatch, "stale", detail);
  }
  return startRun({ ...dispatch, acknowledged: true }, "publish", context);
}

function whyNotPublishable({ state, checkpoint, task, run, delivery }: Dispatch): string | null {
  if (state !== "stuck") return `Only stuck work can be published, and this is ${state}.`;
  if (!holdsWork(checkpoint)) return "There is no work to publish.";
  if (!task) return "The record of the task has been lost. Assign the bot again.";
  if (run?.stage === "publish") return "It is being published now.";
  if (delivery && delivery.state !== "open")
    return `Its pull request is ${delivery.state}. Say retry for a new one.`;
  return null;
}

export function ack(dispatch: Dispatch, command: Commanded): Decision {
  if (dispatch.state !== "stuck" && dispatch.state !== "waiting")
    return ignore(dispatch, "not_now", `There is nothing to acknowledge: it is ${dispatch.state}.`);
  if (predates(command, dispatch.endedAt ?? dispatch.waitingSince))
    return ignore(dispatch, "stale", `That was written before the work became ${dispatch.state}.`);
  return unchanged({ ...dispatch, acknowledged: true });
}

export function resend(dispatch: Dispatch): Decision {
  // A failed status write is out of date by now, so the current status is sent after it.
  return { dispatch, effects: [{ kind: "resend" }, { kind: "show-status", dispatch }] };
}

function refuseUnlessLive(dispatch: Dispatch, command: Commanded): Decision | null {
  const { verb } = command;
  if (hasEnded(dispatch.state))
    return ignore(dispatch, "not_live", `There is nothing to ${verb}: it is already ${dispatch.state}.`);
  if (predates(command, dispatch.round.at))
    return ignore(dispatch, "stale", `That ${verb} was written before the current round began.`);
  return null;
}
