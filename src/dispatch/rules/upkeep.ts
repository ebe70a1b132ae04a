import { type Decision, type DecisionContext, type Effect, ignore } from "../decision.js";
import { offIssueReplies } from "../model/conversation.js";
import type { Dispatch } from "../model/dispatch.js";
import type { UpkeepEvent } from "../model/events.js";
import { textDigestOf } from "../model/task-changes.js";
import { waitOf } from "../waits.js";
import { onWatchEvent } from "./merge-watch.js";
import { NO_DETAILS } from "./rounds.js";
import { showStatus, startRun } from "./transitions.js";

export function onUpkeep(dispatch: Dispatch, event: UpkeepEvent, context: DecisionContext): Decision {
  switch (event.type) {
    case "alerted": {
      const { reason, detail, cause } = event;
      return { dispatch, effects: [{ kind: "alert", dispatch, reason, detail, cause }] };
    }
    case "status-doubted":
      return showStatus(dispatch);
    case "heartbeat": {
      if (!dispatch.run) return ignore(dispatch, "not_live", "Nothing is under way.");
      const text = dispatch.run.started ? "Still at work." : "Still waiting for its turn.";
      const activity = { tool: null, text };
      return { dispatch: { ...dispatch }, effects: [{ kind: "show-status", dispatch, activity }] };
    }
    case "blocker-closed":
      if (waitOf(dispatch)?.endedBy !== "blocker")
        return ignore(dispatch, "not_now", "It waits for no other issue.");
      return startRun(dispatch, "read", context, { ...dispatch.run });
    case "merge-reverted":
    case "merge-failed-ci":
    case "merging-restored":
      return onWatchEvent(dispatch, event, context);
    case "expired":
      return onExpired(dispatch, event.endedBefore);
  }
}

export function tidy({ target, runCount }: Dispatch, branch?: { name: string; head: string }): Effect[] {
  return target ? [{ kind: "tidy", repo: target.repo, runCount, branch }] : [];
}

function onExpired(dispatch: Dispatch, endedBefore: number): Decision {
  const { endedAt, run, round, detail } = dispatch;
  if (endedAt === null || endedAt >= endedBefore || run)
    return ignore(dispatch, "already_live", "The dispatch has been active within the retention period.");
  const { proposal: _dropped, ...kept } = dispatch;
  const tombstone: Dispatch = {
    ...kept,
    ...NO_DETAILS,
    archived: true,
    detail: detail && detail.slice(0, 200),
    round: { ...round, attempts: [] },
    textDigest: dispatch.trustedText ? textDigestOf(dispatch.trustedText) : dispatch.textDigest,
    repliesLost:
      dispatch.repliesLost ||
      offIssueReplies(dispatch).some(({ passing }) => !passing) ||
      dispatch.replies.some(({ question }) => question),
  };
  return { dispatch: tombstone, effects: tidy(dispatch) };
}
