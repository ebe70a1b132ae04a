import { type Decision, ignore, type IgnoredReason } from "../../decision.js";
import type { Dispatch } from "../../model/dispatch.js";
import type { Commanded } from "../../model/events.js";

/** A commenter gets the refusal as a comment. An operator gets it in the response to the command. */
export function refuse(
  dispatch: Dispatch | null,
  command: Commanded,
  reason: IgnoredReason["reason"],
  text: string,
): Decision {
  const decision = ignore(dispatch, reason, text);
  if (command.via !== "comment") return decision;
  // A dispatch's session is answered by its status.
  const session = dispatch ? null : command.session;
  const issue = command.place ?? command.issue;
  return { ...decision, effects: [{ kind: "answer", issue, text, from: "service", session }] };
}
