import { formatDuration } from "../../common/units.js";
import type { Effect } from "../../dispatch/decision.js";
import type { Landing } from "../../dispatch/model/landing.js";
import type { MergeGround, MergeState } from "../../dispatch/model/merge.js";
import { commitLink, paragraphs, type Room } from "../layout.js";

const GROUNDS: Record<MergeGround, string> = {
  command: "a person said `merge`",
  approval: "a person approved it",
  proven: "its pass is `proven`",
};
const TO_STOP = "To prevent that, say `/countersign stop`.";

/** The one comment on a pull request about its merge. */
export function mergeComment(
  { dispatch: { target }, merge, landing }: Extract<Effect, { kind: "show-merge" }>,
  room: Room,
): string {
  const text = landing
    ? merged(landing, merge, commitLink(target, landing.commit), room)
    : pending(merge, commitLink(target, merge.commit), room);
  return paragraphs("## Merge", text);
}

function merged(
  { ground, unchecked }: Landing,
  { stop, command }: MergeState,
  commit: string,
  room: Room,
): string {
  if (!ground) return `A person merged this as ${commit}.`;
  return paragraphs(
    `Merged as ${commit}, because ${GROUNDS[ground]}.`,
    ground === "command" && command && room.inline(`The command came from ${command.by}.`),
    stop && "The `stop` came too late: the code host had already been asked to merge.",
    unchecked && "**What landed was not checked**, since the base moved at the last moment.",
  );
}

function pending({ phase, ground, reasons, delay, call }: MergeState, commit: string, room: Room): string {
  // A merge closes the issue, and that event can arrive before the result of the merge.
  if (phase === "waiting" && call)
    return paragraphs(
      "Finding out whether the code host has merged this.",
      reasons.length > 0 && paragraphs("If it has not, this holds it back:", room.list(reasons)),
    );
  if (phase === "waiting" || !ground)
    return reasons.length === 0
      ? `Finding out whether ${commit} can be merged.`
      : paragraphs(`${commit} is not being merged:`, room.list(reasons));
  const why = GROUNDS[ground];
  if (phase === "delayed")
    return `${commit} will be merged without a review, because ${why}. It joins the queue ${formatDuration(delay?.ms ?? 0)} after this comment was last changed. ${TO_STOP}`;
  const where = phase === "queued" ? "the merge queue" : "the code host's own merge queue";
  return paragraphs(
    `${commit} is in ${where}, because ${why}. It will be merged once it passes its checks on the latest base. ${TO_STOP}`,
    room.list(reasons),
  );
}
