import type { Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { stillFailing, unreportedChecksOf } from "../dispatch/model/failing-checks.js";
import { type Cause, causeOf } from "../dispatch/model/reasons.js";
import { nextStep } from "../messages/advice.js";
import { statusSummary } from "../messages/comments/status.js";
import { withGrade } from "../messages/sections/grade.js";
import type { Ping } from "./channels/channel.js";

export const CAUSE_WORDS: Record<Cause, string> = {
  work: "the work",
  unclear: "something is unclear or undecided",
  credentials: "credentials",
  budget: "a budget or a limit",
  infrastructure: "infrastructure",
};

export function pingFor(dispatch: Dispatch, id: string, at: number): Ping {
  const { state, reason, issue, audit, delivery, round } = dispatch;
  const failing = state === "stuck" ? unreportedChecksOf(delivery) : [];
  return {
    id,
    kind: "state",
    at,
    dispatch: dispatch.id,
    state,
    issue: { identifier: issue.identifier, title: issue.title, url: issue.url },
    reason,
    cause: reason && (state === "stuck" || state === "waiting") ? causeOf(reason) : null,
    summary: statusSummary(dispatch) + (failing.length > 0 ? ` ${stillFailing(failing)}` : ""),
    gaps: audit?.gaps ?? [],
    next: reason && nextStep(reason, dispatch),
    pullRequest: delivery?.pullRequest ?? null,
    incident: null,
    others: [],
    owner: round.by.name,
  };
}

/** Something needs the operator, such as an agent or a comment, whatever this dispatch is doing. */
export function alertFor(
  { dispatch, reason, detail }: Extract<Effect, { kind: "alert" }>,
  id: string,
  at: number,
): Ping {
  return {
    ...pingFor(dispatch, id, at),
    kind: "alert",
    reason,
    cause: causeOf(reason),
    summary: detail,
    gaps: [],
    next: nextStep(reason),
  };
}

/** The follow-up to a ping. `present` is the current state of its dispatch. */
export function followUpTo(ping: Ping, kind: "acknowledged" | "resolved", present: Dispatch | null): Ping {
  const summary =
    kind === "resolved" ? resolutionSummary(present) : "Someone is on it, so no more pings will follow.";
  return { ...ping, kind, state: present?.state ?? ping.state, summary, cause: null, gaps: [], next: null };
}

function resolutionSummary(present: Dispatch | null): string {
  if (!present || present.state === "cancelled") return "The work was cancelled.";
  if (present.state === "done") return withGrade("The work is done.", present);
  if (present.state !== "stuck" && present.state !== "waiting") return "The work has resumed.";
  return `That problem is resolved, but the work has since stopped again and is ${present.state}.`;
}

export function headingOf({ kind, state }: Ping): string {
  if (kind === "reminder") return `Still ${state}`;
  const word = kind === "state" ? state : kind;
  return word.charAt(0).toUpperCase() + word.slice(1);
}
