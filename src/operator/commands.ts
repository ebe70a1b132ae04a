import { createHash, randomUUID } from "node:crypto";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { type Commanded, type Door, type Seen, type Verb, VERBS } from "../dispatch/model/events.js";
import { OPERATOR } from "../dispatch/model/issue.js";
import type { Applied } from "../engine/dispatcher.js";
import type { Services } from "../engine/services.js";

export interface OperatorCommand {
  verb: Commanded["verb"];
  text?: string;
  door?: Door;
  seen?: Seen;
  /** The same words under the same key are acted on once. */
  key?: string;
}

/** A command from the dashboard, the API or the command line, whose authority is the token or access to Redis. */
export function sendCommand(
  { dispatcher }: Services,
  dispatch: Dispatch,
  order: OperatorCommand,
): Promise<Applied> {
  const command = commandOn(dispatch, order);
  return dispatcher.apply(dispatch.id, command.id, command);
}

/** Those that the dispatch would take as it stands, with no text. */
export function acceptedCommands({ dispatcher }: Services, dispatch: Dispatch): Verb[] {
  return VERBS.filter((verb) => dispatcher.wouldAccept(dispatch, commandOn(dispatch, { verb })));
}

function commandOn(
  dispatch: Dispatch,
  { verb, text = "", door, seen, key = randomUUID() }: OperatorCommand,
): Commanded {
  const digest = createHash("sha256").update(JSON.stringify([dispatch.id, key, verb, text]));
  return {
    type: "commanded",
    via: "operator",
    id: digest.digest("hex").slice(0, 32),
    verb,
    text: text.trim(),
    door,
    seen,
    issue: dispatch.issue,
    by: OPERATOR,
    at: Date.now(),
    issueText: null,
    session: null,
  };
}
