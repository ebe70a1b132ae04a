import type { Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import type { Ping } from "../notify/channel.js";
import { nextStep } from "./advice.js";
import { statusSummary } from "./status.js";

export function pingFor(dispatch: Dispatch, id: string, at: number): Ping {
  const { state, reason, issue, audit, delivery } = dispatch;
  return {
    id,
    at,
    dispatch: dispatch.id,
    state,
    issue: { identifier: issue.identifier, title: issue.title, url: issue.url },
    reason,
    summary: statusSummary(dispatch),
    gaps: audit?.gaps ?? [],
    next: reason && nextStep(reason),
    pullRequest: delivery?.pullRequest ?? null,
  };
}

/** Something waits for the operator, such as an agent or a comment, whether or not this dispatch does. */
export function alertFor(
  { dispatch, reason, detail }: Extract<Effect, { kind: "alert" }>,
  id: string,
  at: number,
): Ping {
  return { ...pingFor({ ...dispatch, state: "waiting", reason, detail }, id, at), gaps: [] };
}
