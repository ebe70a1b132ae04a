import { after, type Change, type Circumstances, type Decision, ignore } from "./decision.js";
import type { Dispatch } from "./dispatch.js";
import type { PullInspected } from "./events.js";
import { hasEnded } from "./states.js";
import { enter } from "./transitions.js";
import { tidy } from "./upkeep.js";

const ENDINGS = {
  merged: { reason: "merged", detail: "The pull request was merged." },
  closed: { reason: "pull_request_closed", detail: "The pull request was closed without being merged." },
} as const;

export function onPullInspected(before: Dispatch, event: PullInspected, world: Circumstances): Decision {
  const { delivery } = before;
  if (delivery?.pullRequest !== event.url)
    return ignore(before, "superseded", "It is not the current pull request.");
  if (delivery.state === event.state) return { dispatch: before, effects: [] };
  const dispatch = { ...before, delivery: { ...delivery, state: event.state } };
  if (event.state === "open") return { dispatch, effects: [{ kind: "show-status", dispatch }] };
  return endMatter(dispatch, event.state, world);
}

/** Work that was meant for the pull request has nowhere to go now. */
function endMatter(dispatch: Dispatch, how: keyof typeof ENDINGS, { now }: Circumstances): Change {
  const rested: Change =
    hasEnded(dispatch.state) && dispatch.state !== "stuck"
      ? { dispatch, effects: [{ kind: "show-status", dispatch }] }
      : enter(dispatch, "cancelled", now, ENDINGS[how]);
  return dispatch.checkpoint ? rested : after(tidy(dispatch), rested);
}
