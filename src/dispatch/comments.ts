import { isSince } from "./model/conversation.js";
import type { Dispatch } from "./model/dispatch.js";
import type { UserAction, Commanded, CommentAdded } from "./model/events.js";
import type { Instruction } from "./model/instruction.js";
import type { TaskComment } from "./model/issue.js";
import { hasEnded } from "./model/states.js";
import { waitOf } from "./waits.js";

export interface IncomingComment {
  act: UserAction;
  remark: TaskComment;
  /** What the comment tells the bot to do. Null if it is not addressed to the bot. */
  instruction: Instruction | null;
  onPullRequest: boolean;
}

/**
 * Decides whether a comment is a command, an answer or an aside. Null means that it is none of these, so the caller
 * need not ask the tracker whether its author is authorised.
 */
export function eventForComment(
  dispatch: Dispatch | null,
  comment: IncomingComment,
): Commanded | CommentAdded | null {
  const { act, remark, onPullRequest } = comment;
  const instruction = comment.instruction ?? answerIn(dispatch, comment);
  const command: Commanded | null = instruction && {
    type: "commanded",
    via: "comment",
    id: remark.id,
    digest: remark.digest,
    ...instruction,
    ...act,
  };
  if (onPullRequest)
    return command && dispatch && { ...command, issue: dispatch.issue, place: act.issue, issueText: null };
  if (command) return command;
  return dispatch && !hasEnded(dispatch.state)
    ? { type: "remarked", remark: { ...remark, at: act.at } }
    : null;
}

/** An answer is always a reply, even if its text is the name of a command, such as "status". */
function answerIn(
  dispatch: Dispatch | null,
  { act, remark, onPullRequest }: IncomingComment,
): Instruction | null {
  if (!dispatch || onPullRequest || waitOf(dispatch)?.endedBy !== "answer") return null;
  return isSince(act.at, dispatch.waitingSince) ? { verb: "reply", text: remark.body.trim() } : null;
}
