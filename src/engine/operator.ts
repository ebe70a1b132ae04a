import { randomUUID } from "node:crypto";
import { type Dispatch, dispatchIdOf } from "../dispatch/dispatch.js";
import { type Commanded, type Verb, VERBS } from "../dispatch/events.js";
import type { Issue, Person } from "../dispatch/issue.js";
import type { Applied } from "./dispatcher.js";
import type { Node } from "./node.js";

const OPERATOR = { id: "operator", name: "the operator", mention: "" };

/** A command from the API or the command line, whose authority is the token or access to Redis. */
export function commandAsOperator(
  { dispatcher }: Node,
  dispatch: Dispatch,
  verb: Verb,
  text = "",
): Promise<Applied> {
  const command = commandOn(dispatch, verb, text);
  return dispatcher.apply(dispatch.id, command.id, command);
}

/** Those that the dispatch would take as it stands, with no text. */
export function acceptedCommands({ dispatcher }: Node, dispatch: Dispatch): Verb[] {
  return VERBS.filter((verb) => dispatcher.wouldTake(dispatch, commandOn(dispatch, verb, "")));
}

function commandOn(dispatch: Dispatch, verb: Verb, text: string): Commanded {
  return {
    type: "commanded",
    via: "operator",
    id: randomUUID(),
    verb,
    text: text.trim(),
    issue: dispatch.issue,
    by: OPERATOR,
    at: Date.now(),
    issueText: null,
    session: null,
  };
}

/** For an issue that the service has filed itself, which no webhook can authorise. Safe to repeat. */
export async function dispatchFiled(
  { dispatcher }: Node,
  issue: Issue,
  by: Person = OPERATOR,
): Promise<void> {
  const id = dispatchIdOf(issue);
  const act = { issue, by, at: Date.now(), issueText: null, session: null };
  await dispatcher.apply(id, `filed:${id}`, { type: "requested", trigger: "comment", ...act });
}
