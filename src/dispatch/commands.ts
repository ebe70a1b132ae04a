import { approve } from "./approvals.js";
import { ack, pause, publish, resend, resume, stop } from "./controls.js";
import { type Circumstances, type Decision, type Effect, ignore } from "./decision.js";
import { REMEMBERED_COMMENTS } from "./conversation.js";
import type { Dispatch } from "./dispatch.js";
import { type Commanded, type Verb, VERBS } from "./events.js";
import { refuse } from "./refusal.js";
import { begin, carryOn, retry } from "./replies.js";

type Handler = (dispatch: Dispatch, command: Commanded, world: Circumstances) => Decision;

const HANDLERS: Record<Exclude<Verb, "status" | "help">, Handler> = {
  retry,
  stop,
  pause,
  resume,
  approve,
  publish,
  ack,
  reply: carryOn,
  resend,
};

export function onCommanded(known: Dispatch | null, command: Commanded, world: Circumstances): Decision {
  if (known?.heard.includes(command.id)) return ignore(known, "duplicate", "This comment has been acted on.");
  const dispatch = known && { ...known, heard: [...known.heard, command.id].slice(-REMEMBERED_COMMENTS) };
  const { verb, via, session } = command;
  const issue = command.place ?? command.issue;

  if (verb === "unknown")
    return refuse(dispatch, command, "bad_command", `That is not a command. They are: ${VERBS.join(", ")}.`);
  if (verb === "reply" && command.text === "")
    return refuse(dispatch, command, "bad_command", "A reply needs some text.");
  if (verb === "status" || verb === "help") {
    const explanation: Effect = {
      kind: "explain",
      topic: verb,
      issue,
      dispatch,
      session: dispatch ? null : session,
    };
    return via === "comment" ? { dispatch, effects: [explanation] } : { dispatch: known, effects: [] };
  }

  const decision = dispatch ? HANDLERS[verb](dispatch, command, world) : withoutDispatch(command, world);
  // A session has already answered with a first thought.
  if (decision.ignored || via !== "comment" || session !== null) return decision;
  return { ...decision, effects: [{ kind: "react", issue, comment: command.id }, ...decision.effects] };
}

function withoutDispatch(command: Commanded, world: Circumstances): Decision {
  if (command.verb === "retry" || command.verb === "reply") return begin(command, world);
  if (command.verb === "approve")
    return refuse(null, command, "nothing_to_approve", "Nothing is waiting for approval.");
  return refuse(null, command, "not_dispatched", `There is nothing to ${command.verb}: no work was started.`);
}
