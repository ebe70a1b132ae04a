import { shorten } from "../common/text.js";
import type { Decision } from "../dispatch/decision.js";
import { stoppedForApproval } from "../dispatch/model/audit-report.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import type { Event } from "../dispatch/model/events.js";
import type { MergeRunResult } from "../dispatch/model/merge.js";
import { OBSTACLES } from "../dispatch/model/reasons.js";
import type { HistoryEntry } from "../store/dispatches/records.js";

/** One entry for each state entered, or one for an event that matters although the state stayed. */
export function historyOf(
  event: Event,
  { dispatch, effects, ignored }: Decision,
  at: number,
): HistoryEntry[] {
  if (!dispatch || ignored) return [];
  const note = noteOn(event, dispatch);
  const entered = effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
  const states: Dispatch[] = entered.length === 0 && note !== null ? [dispatch] : entered;
  return states.map(({ state, round, attempt, reason, detail }) => ({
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
      if (stoppedForApproval(event.report))
        return `The audit of ${event.report.commit} waits for an approval.`;
      return `The audit of ${event.report.commit} ${event.report.passed ? "passed" : "failed"}.`;
    case "run-failed":
    case "agent-unavailable":
      return event.failure.detail;
    case "pull-audited":
      return event.report ? `The commit ${event.report.commit} was audited.` : null;
    case "rechecked":
      return event.summary;
    case "merge-ran":
      return noteOnMerge(event.result);
    case "pull-ended":
      return `The pull request was ${event.state}.`;
    case "published":
      return `${event.commit} was published without having passed.`;
    case "alerted":
      return event.detail;
    case "pull-inspected":
      return event.state === "open"
        ? "There was news on the pull request."
        : `The pull request was ${event.state}.`;
    case "merge-reverted":
      return `The merge was reverted by ${event.revert}.`;
    case "merge-failed-ci":
      return "CI failed on the merge.";
    case "merging-restored":
      return `The suspension of unreviewed merging was ended by ${event.by}.`;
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

function noteOnMerge(result: MergeRunResult): string | null {
  if (result.kind === "refused") return `It was not merged. ${result.reason}`;
  if (result.kind === "broken") return result.summary;
  if (result.kind === "base-red") return `It was not merged. ${result.why}.`;
  return result.kind === "caught-up" ? "The base was merged into the branch, as its rules demand." : null;
}
