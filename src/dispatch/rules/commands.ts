import { type Decision, type DecisionContext, ignore, serviceAnswer } from "../decision.js";
import { REMEMBERED_COMMENTS } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import { type Commanded, type Verb, VERBS } from "../model/events.js";
import { commandOnPull, recheck } from "./commands/audit.js";
import { ack, pause, publish, resend, resume, stop } from "./commands/controls.js";
import { approve } from "./commands/end-wait.js";
import { include } from "./commands/include.js";
import { refuseIfOutdated, withRelay } from "./commands/operator.js";
import { continueWork, reopen, retry } from "./commands/replies.js";
import { abandon, refuseIfStale, requestPlan, requestWorkflow, split, steer } from "./commands/steering.js";
import { merge } from "./merging/commands.js";
import { blankDispatch } from "./rounds.js";

type Handler = (dispatch: Dispatch, command: Commanded, context: DecisionContext) => Decision;

const HANDLERS: Record<Exclude<Verb, "status" | "help">, Handler> = {
  retry,
  stop,
  pause,
  resume,
  approve,
  publish,
  merge,
  ack,
  reply: continueWork,
  include,
  audit: recheck,
  plan: requestPlan,
  workflow: requestWorkflow,
  step: steer,
  split,
  abandon,
  resend,
};

const NEVER_AUDITED = "This pull request has not been audited. To ask, comment `/countersign audit`.";

const STEERING: Verb[] = ["plan", "workflow", "step", "split", "abandon"];

/** These dispatch an issue that has no dispatch yet. */
const STARTERS = ["retry", "reply", "include", "plan", "workflow", "split"] as const;

export function onCommanded(known: Dispatch | null, command: Commanded, context: DecisionContext): Decision {
  if (known?.heard.includes(command.id)) return ignore(known, "duplicate", "This comment has been acted on.");
  if (command.via === "comment") return withRefusalPosted(runCommand(known, command, context), command);
  if (!known) return runCommand(null, command, context);
  const decision = refuseIfOutdated(known, command) ?? runCommand(known, command, context);
  // A refused command is not recorded, so that sending it again is not ignored as a duplicate.
  return decision.ignored ? { ...decision, dispatch: known } : withRelay(known, command, decision);
}

/** A commenter gets a refusal as a comment. An operator gets it in the response to the command. */
function withRefusalPosted(decision: Decision, command: Commanded): Decision {
  const { dispatch, ignored } = decision;
  if (!ignored || ignored.reason === "duplicate") return decision;
  // A dispatch's session is answered by its status.
  const session = dispatch ? null : command.session;
  return { ...decision, effects: [serviceAnswer(command.place ?? command.issue, ignored.detail, session)] };
}

function runCommand(known: Dispatch | null, command: Commanded, context: DecisionContext): Decision {
  const dispatch = known && { ...known, heard: [...known.heard, command.id].slice(-REMEMBERED_COMMENTS) };
  const { verb, via, session } = command;
  const issue = command.place ?? command.issue;

  if (verb === "unknown")
    return ignore(dispatch, "bad_command", `That is not a command. They are: ${VERBS.join(", ")}.`);
  if (verb === "reply" && command.text === "")
    return ignore(dispatch, "bad_command", "A reply needs some text.");
  if (verb === "status" || verb === "help") {
    if (via !== "comment") return { dispatch: known, effects: [] };
    if (verb === "status" && !dispatch && command.reading)
      return { dispatch, effects: [serviceAnswer(issue, command.reading.refusal ?? NEVER_AUDITED)] };
    return {
      dispatch,
      effects: [{ kind: "explain", topic: verb, issue, dispatch, session: dispatch ? null : session }],
    };
  }

  const stale = dispatch && STEERING.includes(verb) ? refuseIfStale(dispatch, command) : null;
  if (stale) return stale;
  const decision =
    (dispatch?.pullAudit ?? command.reading)
      ? commandOnPull(dispatch, command, context)
      : dispatch
        ? HANDLERS[verb](dispatch, command, context)
        : withoutDispatch(command, context);
  // A session needs no reaction, since it has already been acknowledged.
  if (decision.ignored || via !== "comment" || session !== null) return decision;
  return { ...decision, effects: [{ kind: "react", issue, comment: command.id }, ...decision.effects] };
}

function withoutDispatch(command: Commanded, context: DecisionContext): Decision {
  const { issue, verb, by, at } = command;
  const starter = STARTERS.find((one) => one === verb);
  if (starter) {
    const blank = blankDispatch(issue, { trigger: "command", by, at }, context);
    const start = starter === "retry" || starter === "reply" ? reopen : HANDLERS[starter];
    const decision = start({ ...blank, heard: [command.id] }, command, context);
    return decision.ignored ? { ...decision, dispatch: null } : decision;
  }
  if (verb === "approve") return ignore(null, "nothing_to_approve", "Nothing is waiting for approval.");
  const action = verb === "step" ? "steer" : verb;
  return ignore(null, "not_dispatched", `There is nothing to ${action}: no work was started.`);
}
