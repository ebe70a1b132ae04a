import type { Config } from "../config/config.js";
import type { Decision, Effect } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import type { Event } from "../dispatch/events.js";
import { alertFor, pingFor } from "../messages/ping.js";
import { writeFor } from "../messages/writes.js";
import type { Commit } from "../store/commit.js";
import type { HistoryEntry } from "../store/records.js";
import type { Trackers } from "../trackers/index.js";
import { pingJob, runJob, upkeepJob, writesJob } from "./jobs.js";

export type Consequences = Pick<Commit, "writes" | "jobs" | "resend">;

interface Surroundings {
  config: Config;
  trackers: Trackers;
  dispatchId: string;
  /** Unique to this decision. Each write and ping is numbered under it. */
  decisionId: string;
  now: number;
}

/** Turns a decision's effects into the jobs and finished tracker writes that are stored with it. */
export function consequencesOf({ dispatch, effects }: Decision, surroundings: Surroundings): Consequences {
  const { config, trackers, dispatchId, decisionId, now } = surroundings;
  const { writes, jobs }: Consequences = { writes: [], jobs: [] };

  for (const [index, effect] of effects.entries()) {
    const id = `${decisionId}-${index}`;
    if (effect.kind === "run") {
      if (dispatch) jobs.push(runJob(dispatch, effect.runId, effect.stage, effect.delayMs));
      continue;
    }
    if (effect.kind === "resend") continue;
    if (effect.kind === "tidy") {
      jobs.push(upkeepJob(id, { task: "tidy", dispatchId, repo: effect.repo, runCount: effect.runCount }));
      continue;
    }
    if (effect.kind === "alert") {
      const channels = config.notify.filter(({ on }) => on.includes("waiting") || on.includes("stuck"));
      const ping = alertFor(effect, id, now);
      jobs.push(...channels.map((channel) => pingJob(channel, ping, effect.cause)));
      continue;
    }
    const issue = effect.kind === "answer" ? effect.issue : effect.dispatch.issue;
    const tracker = trackers.configured[issue.tracker];
    if (tracker)
      writes.push({
        id,
        issue,
        write: writeFor(effect, tracker.commentLimit),
        expendable: isExpendable(effect),
      });
    if (effect.kind === "announce" && !effect.quiet) {
      const channels = config.notify.filter(({ on }) => on.includes(effect.dispatch.state));
      jobs.push(
        ...channels.map((channel) => pingJob(channel, pingFor(effect.dispatch, id, now), effect.cause)),
      );
    }
  }
  const resend = effects.some(({ kind }) => kind === "resend");
  if (writes.length > 0 || resend) jobs.unshift(writesJob(dispatchId, decisionId));
  return { writes, jobs, resend };
}

/** What a loop makes the service say. No verdict or report is among it. */
function isExpendable(effect: Effect): boolean {
  if (effect.kind === "escalate") return effect.dispatch.reason === "loop_breaker";
  return effect.kind === "answer" && effect.from === "service";
}

/** One entry for each state entered, or one for an event that matters although the state stayed. */
export function historyOf(
  event: Event,
  { dispatch, effects, ignored }: Decision,
  at: number,
): HistoryEntry[] {
  if (!dispatch || ignored) return [];
  const note = noteOn(event);
  const entered = effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
  const moments: Dispatch[] = entered.length === 0 && note !== null ? [dispatch] : entered;
  return moments.map(({ state, round, attempt, reason, detail }) => ({
    at,
    event: event.type,
    state,
    round: round.number,
    attempt,
    reason,
    note: detail ?? note,
  }));
}

function noteOn(event: Event): string | null {
  switch (event.type) {
    case "requested":
      return `${event.trigger} by ${event.by.name}`;
    case "commanded":
      return `${event.verb} by ${event.by.name}`;
    case "edited":
      return "The issue was edited.";
    case "audit-finished":
      return `The audit of ${event.report.commit} ${event.report.passed ? "passed" : "failed"}.`;
    case "run-failed":
    case "agent-unavailable":
      return event.failure.detail;
    case "alerted":
      return event.detail;
    case "pull-inspected":
      return event.state === "open" ? null : `The pull request was ${event.state}.`;
    case "run-interrupted":
      return "The run was handed on, at no cost.";
    case "overtaken":
      return "Other commits got in the way.";
    default:
      return null;
  }
}
