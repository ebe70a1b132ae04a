import { shorten } from "../common/text.js";
import type { Config } from "../config/schema/settings.js";
import type { Decision, Effect } from "../dispatch/decision.js";
import { isUnfinished } from "../dispatch/model/audit-report.js";
import { type Dispatch, dispatchIdOf } from "../dispatch/model/dispatch.js";
import type { Event } from "../dispatch/model/events.js";
import { OBSTACLES } from "../dispatch/model/reasons.js";
import { pagingJobs } from "../escalation/paging.js";
import { writeFor } from "../messages/writes.js";
import type { Trackers } from "../platforms/index.js";
import { createRedactor } from "../secrets/redact.js";
import type { Commit } from "../store/dispatches/commit.js";
import type { HistoryEntry } from "../store/dispatches/records.js";
import { runJob, upkeepJob, writesJob } from "./jobs.js";
import { memoOf } from "./recovery/memos.js";

export type Consequences = Pick<Commit, "writes" | "jobs" | "resend">;

export interface Surroundings {
  config: Config;
  trackers: Trackers;
  dispatchId: string;
  before: Dispatch | null;
  /** Unique to this decision. Each write and ping is numbered under it. */
  decisionId: string;
  now: number;
}

/** Turns a decision's effects into the jobs and finished tracker writes that are stored with it. */
export function consequencesOf(decision: Decision, surroundings: Surroundings): Consequences {
  const { dispatch, effects } = decision;
  const { config, trackers, dispatchId, decisionId } = surroundings;
  const { writes, jobs }: Consequences = { writes: [], jobs: pagingJobs(decision, surroundings) };

  for (const [index, effect] of effects.entries()) {
    const id = `${decisionId}-${index}`;
    if (effect.kind === "run") {
      if (dispatch) jobs.push(runJob(dispatch, effect.runId, effect.stage, effect.delayMs));
    } else if (effect.kind === "tidy") {
      const { repo, runCount, branch } = effect;
      jobs.push(upkeepJob(id, { task: "tidy", dispatchId, repo, runCount, branch }));
    } else if (effect.kind !== "resend" && effect.kind !== "alert") {
      const issue = "issue" in effect ? effect.issue : effect.dispatch.issue;
      const tracker = trackers.configured[issue.tracker];
      // What an operator types is private until here, and an issue may be public.
      const said =
        effect.kind === "relay" ? { ...effect, text: createRedactor(config.secrets)(effect.text) } : effect;
      const write = tracker && writeFor(said, tracker.commentLimit, config.server.publicUrl);
      const relayed = effect.kind === "relay" || undefined;
      const isOwnIssue = dispatchIdOf(issue) === dispatchId;
      if (tracker?.memos && isOwnIssue && (write?.kind === "comment" || write?.kind === "status"))
        write.memo = dispatch ? memoOf(dispatch) : undefined;
      if (write) writes.push({ id, issue, write, expendable: isExpendable(effect), relayed });
    }
  }
  const resend = effects.some(({ kind }) => kind === "resend");
  if (writes.length > 0 || resend) jobs.unshift(writesJob(dispatchId, decisionId));
  return { writes, jobs, resend };
}

/** What a loop makes the service say, and what is only a courtesy. No verdict or report is among it. */
function isExpendable(effect: Effect): boolean {
  if (effect.kind === "escalate") return effect.dispatch.reason === "loop_breaker";
  if (effect.kind === "answer") return effect.from === "service";
  if (effect.kind === "show-status") return effect.activity !== undefined;
  return ["explain", "notice", "react"].includes(effect.kind);
}

/** One entry for each state entered, or one for an event that matters although the state stayed. */
export function historyOf(
  event: Event,
  { dispatch, effects, ignored }: Decision,
  at: number,
): HistoryEntry[] {
  if (!dispatch || ignored) return [];
  const note = noteOn(event, dispatch);
  const entered = effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
  const moments: Dispatch[] = entered.length === 0 && note !== null ? [dispatch] : entered;
  return moments.map(({ state, round, attempt, reason, detail }) => ({
    at,
    event: event.type,
    state,
    round: round.number,
    attempt,
    reason,
    note: event.type === "commanded" || event.type === "alerted" ? note : (detail ?? note),
  }));
}

function noteOn(event: Event, dispatch: Dispatch): string | null {
  switch (event.type) {
    case "requested":
      return `${event.trigger} by ${event.by.name}`;
    case "commanded":
      return `${event.verb} by ${event.by.name}${event.text && `: ${shorten(event.text, 500)}`}`;
    case "recovered":
      return "Redis had lost this, and it was recovered from the issue.";
    case "edited":
      return "The issue was edited.";
    case "audit-finished":
      if (isUnfinished(event.report)) return `The audit of ${event.report.commit} waits for an approval.`;
      return `The audit of ${event.report.commit} ${event.report.passed ? "passed" : "failed"}.`;
    case "run-failed":
    case "agent-unavailable":
      return event.failure.detail;
    case "rechecked":
      return event.summary;
    case "published":
      return `${event.commit} was published without having passed.`;
    case "alerted":
      return event.detail;
    case "pull-inspected":
      return event.state === "open"
        ? "There was news on the pull request."
        : `The pull request was ${event.state}.`;
    case "run-interrupted":
      return "The run was handed on, at no cost.";
    case "run-deferred":
      return dispatch.run?.outage?.tries === 1 ? event.outage.detail : null;
    case "overtaken":
      return OBSTACLES[event.by];
    default:
      return null;
  }
}
