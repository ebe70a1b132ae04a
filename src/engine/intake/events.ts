import { isSince } from "../../dispatch/model/conversation.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Event } from "../../dispatch/model/events.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { onIssue } from "../../dispatch/model/task-changes.js";
import { instructionIn, mentions } from "../../platforms/addressing.js";
import type { TrackerEvent } from "../../platforms/tracker.js";

/** After these, the next comment is the answer whether or not it names the bot. */
const QUESTIONS: Dispatch["reason"][] = ["question", "ambiguous_repo"];

/** The event that a gesture stands for if its maker is authorised, or else why it is of no concern. */
export async function eventFor(gesture: TrackerEvent, dispatch: Dispatch | null): Promise<Event | string> {
  if (gesture.kind === "withdrawal") return { type: "withdrawn", cause: gesture.cause, at: gesture.at };
  if (gesture.kind === "edit") {
    return dispatch
      ? { type: "edited", issueText: gesture.text, at: gesture.at }
      : "An issue that was never dispatched was edited.";
  }

  const { issue, by, at } = gesture;
  const act = {
    issue,
    by,
    at,
    issueText: gesture.text ?? null,
    session: gesture.session ?? null,
    guidance: gesture.guidance,
  };
  if (gesture.kind === "request") return { type: "requested", trigger: gesture.trigger, ...act };
  if (gesture.kind === "opening") {
    const asked = await mentions(gesture.text.description, gesture.botNames);
    return asked
      ? { type: "requested", trigger: "comment", ...act }
      : "The new issue does not mention the bot.";
  }

  const { botNames, addressed } = gesture;
  // What is said in a session or on a pull request may not be among the issue's comments.
  const remark = gesture.onPullRequest || gesture.session ? gesture.remark : onIssue(gesture.remark);
  const awaited =
    dispatch !== null && QUESTIONS.includes(dispatch.reason) && isSince(at, dispatch.waitingSince);
  // An answer such as "status" is not a command unless it was said to the bot.
  const answer =
    awaited && !gesture.onPullRequest ? ({ verb: "reply", text: remark.body.trim() } as const) : null;
  const instruction = (await instructionIn(remark.body, botNames, addressed)) ?? answer;
  const command =
    instruction &&
    ({
      type: "commanded",
      via: "comment",
      id: remark.id,
      digest: remark.digest,
      ...instruction,
      ...act,
    } as const);
  if (gesture.onPullRequest) {
    if (!command || !dispatch)
      return "The comment is not for the bot, or not on a pull request of the bot's.";
    return { ...command, issue: dispatch.issue, place: issue, issueText: null };
  }
  if (command) return command;
  if (dispatch && !hasEnded(dispatch.state)) return { type: "remarked", remark: { ...remark, at } };
  return "The comment is not a command and does not mention the bot.";
}
