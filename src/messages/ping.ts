import type { Dispatch, Failure } from "../dispatch/dispatch.js";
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

/** The agent's work is what waits, whether or not another agent takes this dispatch over. */
export function alertFor(dispatch: Dispatch, { fault, detail }: Failure, id: string, at: number): Ping {
  return { ...pingFor({ ...dispatch, state: "waiting", reason: fault, detail }, id, at), gaps: [] };
}
