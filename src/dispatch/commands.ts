import { onApproved } from "./auditing.js";
import { leaveBaseWait } from "./broken-base.js";
import { type Circumstances, type Decision, ignore, type Refusal } from "./decision.js";
import { type Dispatch, isSince } from "./dispatch.js";
import { type Commanded, type Remarked, VERBS } from "./events.js";
import { blankDispatch, happenedAfterEnding, type Origin, startRound, startRoundForReply } from "./rounds.js";
import { hasEnded } from "./states.js";
import { enter, enterAndRun } from "./transitions.js";

const REMEMBERED_COMMENTS = 200;

export function onCommanded(known: Dispatch | null, command: Commanded, world: Circumstances): Decision {
  if (known?.heard.includes(command.id)) return ignore(known, "duplicate", "This comment has been acted on.");
  const dispatch = known && { ...known, heard: [...known.heard, command.id].slice(-REMEMBERED_COMMENTS) };

  if (command.verb === "unknown") {
    return refuse(dispatch, command, "bad_command", `That is not a command. They are: ${VERBS.join(", ")}.`);
  }
  if (command.verb === "stop") return stop(dispatch, command);
  if (command.verb === "resend") return resend(dispatch, command);
  if (command.verb === "approve") return approve(dispatch, command, world);
  if (command.verb === "reply" && command.text === "") {
    return refuse(dispatch, command, "bad_command", "A reply needs some text.");
  }
  if (dispatch && command.verb === "retry") return retry(dispatch, command, world);
  if (dispatch) return carryOn(dispatch, command, world);

  const first = blankDispatch(command.issue, { ...command, trigger: "command" }, world);
  return reopen({ ...first, heard: [command.id] }, command, world);
}

function stop(dispatch: Dispatch | null, command: Commanded): Decision {
  if (!dispatch)
    return refuse(null, command, "not_dispatched", "There is nothing to stop: no work was started.");
  if (hasEnded(dispatch.state)) {
    return refuse(
      dispatch,
      command,
      "not_live",
      `There is nothing to stop: it is already ${dispatch.state}.`,
    );
  }
  if (command.via === "comment" && !isSince(command.at, dispatch.round.at)) {
    return refuse(dispatch, command, "stale", "That stop was written before the current round began.");
  }
  return enter(dispatch, "cancelled", command.at, {
    reason: "stopped",
    detail: `Stopped by ${command.by.name}.`,
  });
}

function resend(dispatch: Dispatch | null, command: Commanded): Decision {
  if (!dispatch)
    return refuse(null, command, "not_dispatched", "There is nothing to resend: no work was started.");
  // A status among the writes is an old one, so the present one follows it.
  return { dispatch, effects: [{ kind: "resend" }, { kind: "show-status", dispatch }] };
}

/** An operator can lift the loop breaker. A comment cannot, as comments may be what is looping. */
function retry(dispatch: Dispatch, command: Commanded, world: Circumstances): Decision {
  const lifted = command.via === "operator" && dispatch.reason === "loop_breaker";
  const decision = carryOn(lifted ? { ...dispatch, recentRuns: [] } : dispatch, command, world);
  return decision.ignored ? decision : { ...decision, effects: [{ kind: "resend" }, ...decision.effects] };
}

function approve(dispatch: Dispatch | null, command: Commanded, world: Circumstances): Decision {
  if (dispatch?.reason !== "approval_needed" || !dispatch.audit) {
    return refuse(dispatch, command, "nothing_to_approve", "Nothing is waiting for approval.");
  }
  if (command.via === "comment" && !isSince(command.at, dispatch.waitingSince)) {
    return refuse(
      dispatch,
      command,
      "stale",
      "That was written before this approval was asked for, so it does not cover it.",
    );
  }
  return onApproved(dispatch, dispatch.audit, world);
}

/** `retry` and `reply` both mean "go on", and differ only where work is under way or they came late. */
function carryOn(dispatch: Dispatch, command: Commanded, world: Circumstances): Decision {
  if (dispatch.task?.remarks.some(({ id }) => id === command.id)) {
    return ignore(dispatch, "duplicate", "This comment is already part of the task.");
  }
  // Anything but approval turns the request down, and the work goes back with fresh attempts.
  if (dispatch.reason === "approval_needed") return reopen(dispatch, { ...command, verb: "retry" }, world);
  if (dispatch.state === "waiting") return resume(keepText(dispatch, command), command, world);

  if (!hasEnded(dispatch.state)) {
    if (command.verb === "reply") return { dispatch: keepText(dispatch, command), effects: [] };
    return refuse(
      dispatch,
      command,
      "already_live",
      `There is nothing to retry: it is ${dispatch.state} now.`,
    );
  }
  // A reply written just before `done` or `stuck` still deserves its round. Nothing outranks a later cancel.
  const mustBeNewer = command.verb === "retry" || dispatch.state === "cancelled";
  if (command.via === "comment" && mustBeNewer && !happenedAfterEnding(dispatch, command.at)) {
    const detail = `That was written before the work became ${dispatch.state}. Say it again if it still applies.`;
    return refuse(dispatch, command, "stale", detail);
  }
  return reopen(dispatch, command, world);
}

function resume(dispatch: Dispatch, { verb }: Commanded, world: Circumstances): Decision {
  if (dispatch.reason === "ambiguous_repo") return enterAndRun(dispatch, "dispatched", "read", world);
  if (dispatch.reason === "base_broken") return leaveBaseWait(dispatch, world);
  if (!dispatch.run) return enterAndRun(dispatch, "working", "step", world);
  // The run is held for an agent or a budget, and its job is still asking for its turn.
  return {
    dispatch: { ...dispatch, run: { ...dispatch.run, insist: dispatch.run.insist || verb === "retry" } },
    effects: [],
  };
}

function reopen(dispatch: Dispatch, command: Commanded, world: Circumstances): Decision {
  // An operator has no account on the tracker to mention.
  const by = command.via === "comment" ? command.by : dispatch.round.by;
  const origin: Origin = { trigger: "command", by, at: command.at };
  const trustedText = command.issueText ?? dispatch.trustedText;
  const start = command.verb === "reply" ? startRoundForReply : startRound;
  return start({ ...keepText(dispatch, command), trustedText }, origin, world);
}

export function onRemarked(dispatch: Dispatch, { remark }: Remarked): Decision {
  if (hasEnded(dispatch.state))
    return ignore(dispatch, "not_live", "The next round will read the comment from the issue.");
  if (dispatch.replies.some(({ id }) => id === remark.id))
    return ignore(dispatch, "duplicate", "This comment is known.");
  return { dispatch: withReply(dispatch, { ...remark, aside: true }), effects: [] };
}

function keepText(dispatch: Dispatch, { id, by, text }: Commanded): Dispatch {
  return text === "" ? dispatch : withReply(dispatch, { id, author: by.name, body: text });
}

function withReply(dispatch: Dispatch, reply: Dispatch["replies"][number]): Dispatch {
  const others = dispatch.replies.filter(({ id }) => id !== reply.id);
  return { ...dispatch, replies: [...others, reply].slice(-REMEMBERED_COMMENTS) };
}

/** An operator hears why from the door that they came through; a commenter hears it on the issue. */
function refuse(
  dispatch: Dispatch | null,
  command: Commanded,
  reason: Refusal["reason"],
  text: string,
): Decision {
  const decision = ignore(dispatch, reason, text);
  if (command.via !== "comment") return decision;
  // A dispatch's session is answered by its status.
  const session = dispatch ? null : command.session;
  return { ...decision, effects: [{ kind: "answer", issue: command.issue, text, from: "service", session }] };
}
