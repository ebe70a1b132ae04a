import { type Decision, type Effect, ignore } from "./decision.js";
import type { Dispatch } from "./dispatch.js";
import type { Upkeep } from "./events.js";

export function onUpkeep(dispatch: Dispatch, event: Upkeep): Decision {
  switch (event.type) {
    case "alerted": {
      const { reason, detail, cause } = event;
      return { dispatch, effects: [{ kind: "alert", dispatch, reason, detail, cause }] };
    }
    case "status-doubted":
      return { dispatch, effects: [{ kind: "show-status", dispatch }] };
    case "expired":
      return onExpired(dispatch, event.endedBefore);
  }
}

export function tidy({ target, runCount }: Dispatch): Effect[] {
  return target ? [{ kind: "tidy", repo: target.repo, runCount }] : [];
}

function onExpired(dispatch: Dispatch, endedBefore: number): Decision {
  const { endedAt, run, round, detail } = dispatch;
  if (endedAt === null || endedAt >= endedBefore || run)
    return ignore(dispatch, "already_live", "It has been at work since.");
  const tombstone: Dispatch = {
    ...dispatch,
    archived: true,
    detail: detail && detail.slice(0, 200),
    round: { ...round, attempts: [] },
    beforeReply: null,
    brokenBase: null,
    approvals: [],
    trustedText: null,
    replies: [],
    heard: [],
    task: null,
    steps: [],
    question: null,
    checkpoint: null,
    audit: null,
    recentRuns: [],
  };
  return { dispatch: tombstone, effects: tidy(dispatch) };
}
