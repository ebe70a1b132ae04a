import type { Decision, DecisionContext } from "../../decision.js";
import { holdsWork } from "../../model/audit-report.js";
import { isSince } from "../../model/conversation.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";
import { hasEnded } from "../../model/states.js";
import { waitOf } from "../../waits.js";
import { interrupt, startRun, withPingOptions } from "../transitions.js";
import { resumeWork } from "./end-wait.js";
import { refuse } from "./refuse.js";

// The commands that steer the work without adding to the task.

export function stop(dispatch: Dispatch, command: Commanded): Decision {
  const detail = `Stopped by ${command.by.name}.`;
  return (
    refuseUnlessLive(dispatch, command) ??
    interrupt(dispatch, "cancelled", command.at, { reason: "stopped", detail })
  );
}

export function pause(dispatch: Dispatch, command: Commanded, { now }: DecisionContext): Decision {
  const refusal = refuseUnlessLive(dispatch, command);
  if (refusal) return refusal;
  if (!dispatch.run)
    return refuse(
      dispatch,
      command,
      "not_now",
      "There is nothing to pause: it is already waiting for a person.",
    );
  const why = { reason: "paused", detail: `Paused by ${command.by.name}.` } as const;
  return withPingOptions(interrupt({ ...dispatch, pausedAt: dispatch.run.stage }, "waiting", now, why), {
    quiet: true,
  });
}

export function resume(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  const wait = waitOf(dispatch);
  if (wait?.endedBy !== "resume") {
    const hint = hasEnded(dispatch.state) ? " To start a new round, say retry." : "";
    return refuse(
      dispatch,
      command,
      "not_now",
      `There is nothing to resume: it is ${dispatch.state}, not paused.${hint}`,
    );
  }
  return resumeWork(dispatch, wait, context);
}

export function publish(dispatch: Dispatch, command: Commanded, context: DecisionContext): Decision {
  if (dispatch.state !== "stuck")
    return refuse(
      dispatch,
      command,
      "not_now",
      `Only stuck work can be published, and this is ${dispatch.state}.`,
    );
  if (!holdsWork(dispatch.checkpoint))
    return refuse(dispatch, command, "not_now", "There is no work to publish.");
  if (!dispatch.task)
    return refuse(
      dispatch,
      command,
      "not_now",
      "The record of the task has been lost. Assign the bot again.",
    );
  if (dispatch.run?.stage === "publish")
    return refuse(dispatch, command, "not_now", "It is being published now.");
  if (dispatch.delivery && dispatch.delivery.state !== "open")
    return refuse(
      dispatch,
      command,
      "not_now",
      `Its pull request is ${dispatch.delivery.state}. Say retry for a new one.`,
    );
  if (command.via === "comment" && !isSince(command.at, dispatch.endedAt ?? 0))
    return refuse(
      dispatch,
      command,
      "stale",
      "That was written before this work got stuck. Say it again if it still applies.",
    );
  return startRun({ ...dispatch, acknowledged: true }, "publish", context);
}

export function ack(dispatch: Dispatch, command: Commanded): Decision {
  if (dispatch.state !== "stuck" && dispatch.state !== "waiting")
    return refuse(dispatch, command, "not_now", `There is nothing to acknowledge: it is ${dispatch.state}.`);
  if (command.via === "comment" && !isSince(command.at, dispatch.endedAt ?? dispatch.waitingSince))
    return refuse(dispatch, command, "stale", `That was written before the work became ${dispatch.state}.`);
  return { dispatch: { ...dispatch, acknowledged: true }, effects: [] };
}

export function resend(dispatch: Dispatch): Decision {
  // A failed status write is out of date by now, so the current status is sent after it.
  return { dispatch, effects: [{ kind: "resend" }, { kind: "show-status", dispatch }] };
}

function refuseUnlessLive(dispatch: Dispatch, command: Commanded): Decision | null {
  const { verb, via, at } = command;
  if (hasEnded(dispatch.state))
    return refuse(
      dispatch,
      command,
      "not_live",
      `There is nothing to ${verb}: it is already ${dispatch.state}.`,
    );
  if (via === "comment" && !isSince(at, dispatch.round.at))
    return refuse(dispatch, command, "stale", `That ${verb} was written before the current round began.`);
  return null;
}
