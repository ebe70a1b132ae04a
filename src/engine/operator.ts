import { randomUUID } from "node:crypto";
import type { Dispatch } from "../dispatch/dispatch.js";
import type { Verb } from "../dispatch/events.js";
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
  const id = randomUUID();
  return dispatcher.apply(dispatch.id, id, {
    type: "commanded",
    via: "operator",
    id,
    verb,
    text: text.trim(),
    issue: dispatch.issue,
    by: OPERATOR,
    at: Date.now(),
    issueText: null,
    session: null,
  });
}
