import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Commanded, OutsiderCommented } from "../../dispatch/model/events.js";
import type { Platforms } from "../../platforms/connections.js";
import { inclusionFor, isFollowUp } from "../../platforms/follow-ups.js";
import type { Tracker, TrackerEvent } from "../../platforms/tracker.js";

/** The event to apply if the comment's author turns out to be an outsider. Null if the status would not mention it. */
export function outsiderEventFor(
  tracker: Tracker,
  incoming: TrackerEvent,
  dispatch: Dispatch | null,
): OutsiderCommented | null {
  if (incoming.kind !== "comment" || incoming.onPullRequest || !dispatch || dispatch.archived) return null;
  const { remark, at } = incoming;
  const url = isFollowUp(remark) && tracker.commentUrl?.(dispatch.issue, remark.id);
  return url ? { type: "outsider-commented", comment: { id: remark.id, url, at } } : null;
}

/**
 * Adds to `include` the comment that it means. The text is fetched, because a webhook's copy may differ from the
 * edited text that the authorised person read.
 */
export async function withInclusion(
  platforms: Platforms,
  command: Commanded,
  signal: AbortSignal,
): Promise<Commanded> {
  if (command.verb !== "include") return command;
  const facts = await platforms.tracker(command.issue.tracker).read(command.issue, null, signal);
  const inclusion = inclusionFor(facts, command);
  return { ...command, inclusion, text: "comment" in inclusion ? inclusion.comment.url : command.text };
}
