import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { nextStep } from "../advice.js";
import { paragraphs, type Room } from "../layout.js";

type Comment = (dispatch: Dispatch, room: Room, post: { explanation?: string }) => string;

export const MERGE_WATCH_COMMENTS = {
  "merging-suspended": (_, room, { explanation = "" }) =>
    paragraphs("## Merging suspended", room.inline(explanation), nextStep("merging_suspended")),
  "merge-reverted": (_, room, { explanation = "" }) =>
    paragraphs(
      "## Reverted",
      room.inline(explanation),
      "This issue is open again. To have the work redone on a new branch, comment `/countersign retry`, followed by what went wrong.",
      nextStep("merging_suspended"),
    ),
  "merging-restored": (_, room, { explanation = "" }) =>
    paragraphs("## Merging resumed", room.inline(explanation)),
} satisfies Record<string, Comment>;

/** For the status. */
export function mergeWatchLine({ watched = [] }: Dispatch, room: Room): string | null {
  const { repo, suspension } = watched.findLast((merge) => merge.suspension) ?? {};
  if (suspension) return room.inline(`${suspension.why} Unreviewed merging is suspended in ${repo}.`);
  const last = watched.at(-1);
  return last?.revert && last.byService ? `The merge of pull request ${last.pull} was reverted.` : null;
}
