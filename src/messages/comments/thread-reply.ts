import type { Effect } from "../../dispatch/decision.js";
import { hasSameReaders } from "../../dispatch/model/issue.js";
import { commitLink, paragraphs, type Room } from "../layout.js";

type ThreadReplyEffect = Extract<Effect, { kind: "thread-reply" }>;

/** Only the worker's own words say what was done about a thread. The service adds what it knows of the round. */
export function threadReplyComment(reply: ThreadReplyEffect, room: Room): string {
  return paragraphs(reply.text && room.quote(reply.text), outcomeOf(reply, room));
}

function outcomeOf({ ending, text, dispatch, issue: pull }: ThreadReplyEffect, room: Room): string {
  const { target, issue, detail } = dispatch;
  if (ending.kind === "delivered") {
    const pushed = ending.commit
      ? `This round pushed ${commitLink(target, ending.commit)}.`
      : "This round pushed no new commit.";
    return text ? pushed : `${pushed} The worker did not say whether it dealt with this comment.`;
  }
  if (ending.kind === "answered")
    return text ? "Nothing was changed." : "Nothing was changed. The answer is in the conversation.";
  const why = ending.kind === "stuck" ? "the work is stuck" : "the round was stopped";
  const where = issue.url ? `[the issue](${issue.url})` : issue.identifier;
  return paragraphs(
    `Nothing was pushed for this, because ${why}. See ${where}.`,
    !text && hasSameReaders(issue, pull) && detail && room.inline(detail, 500),
  );
}
