import { eventForComment } from "../../dispatch/comments.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Event } from "../../dispatch/model/events.js";
import { onIssue } from "../../dispatch/model/task-changes.js";
import { instructionIn, mentions } from "../../platforms/addressing.js";
import type { TrackerEvent } from "../../platforms/tracker.js";

/** The core's event for a tracker event, assuming that its author is authorised. A string says why there is none. */
export async function eventFor(incoming: TrackerEvent, dispatch: Dispatch | null): Promise<Event | string> {
  if (incoming.kind === "withdrawal") return { type: "withdrawn", cause: incoming.cause, at: incoming.at };
  if (incoming.kind === "edit") {
    return dispatch
      ? { type: "edited", issueText: incoming.text, at: incoming.at }
      : "An issue that was never dispatched was edited.";
  }

  const { issue, by, at, text: issueText = null, session = null, guidance } = incoming;
  const act = { issue, by, at, issueText, session, guidance };
  if (incoming.kind === "request") return { type: "requested", trigger: incoming.trigger, ...act };
  if (incoming.kind === "opening") {
    const asked = await mentions(incoming.text.description, incoming.botNames);
    return asked
      ? { type: "requested", trigger: "comment", ...act }
      : "The new issue does not mention the bot.";
  }

  const { botNames, addressed } = incoming;
  // What is said in a session or on a pull request may not be among the issue's comments.
  const remark = incoming.onPullRequest || incoming.session ? incoming.remark : onIssue(incoming.remark);
  const instruction = await instructionIn(remark.body, botNames, addressed);
  const onPullRequest = Boolean(incoming.onPullRequest);
  const event = eventForComment(dispatch, { act, remark, instruction, onPullRequest });
  if (event) return event;
  return onPullRequest
    ? "The comment is not for the bot, or not on a pull request of the bot's."
    : "The comment is not a command and does not mention the bot.";
}
