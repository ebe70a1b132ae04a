import type { Config } from "../config/schema/settings.js";
import type { Decision, Effect } from "../dispatch/decision.js";
import { type Dispatch, dispatchIdOf, pullRequestOf } from "../dispatch/model/dispatch.js";
import type { Issue } from "../dispatch/model/issue.js";
import { pagingJobs } from "../escalation/paging.js";
import { writeFor } from "../messages/writes.js";
import type { Platforms } from "../platforms/connections.js";
import { createRedactor } from "../secrets/redact.js";
import type { Commit } from "../store/dispatches/commit.js";
import { runJob, upkeepJob, writesJob } from "./jobs.js";
import { memoOf } from "./recovery/memos.js";

export type JobsAndWrites = Pick<Commit, "writes" | "jobs" | "resend">;

export interface EffectContext {
  config: Config;
  platforms: Platforms;
  dispatchId: string;
  before: Dispatch | null;
  /** Unique to this decision. Each write and ping is numbered under it. */
  decisionId: string;
  now: number;
}

/** Turns a decision's effects into the jobs and finished tracker writes that are stored with it. */
export function jobsAndWritesFor(decision: Decision, context: EffectContext): JobsAndWrites {
  const { dispatch, effects } = decision;
  const { config, platforms, dispatchId, decisionId } = context;
  const { writes, jobs }: JobsAndWrites = { writes: [], jobs: pagingJobs(decision, context) };

  for (const [index, effect] of effects.entries()) {
    const id = `${decisionId}-${index}`;
    if (effect.kind === "run") {
      if (dispatch) jobs.push(runJob(dispatch, effect.runId, effect.stage, effect.delayMs));
    } else if (effect.kind === "tidy") {
      const { repo, runCount, branch } = effect;
      jobs.push(upkeepJob(id, { task: "tidy", dispatchId, repo, runCount, branch }));
    } else if (effect.kind === "inspect") {
      const task = effect.delayMs > 0 ? "inspect-later" : "inspect";
      jobs.push(upkeepJob(id, { task, dispatchId }, effect.delayMs));
    } else if (effect.kind === "restore-merging") {
      const { kind: task, ...fields } = effect;
      jobs.push(upkeepJob(id, { task, origin: dispatchId, ...fields }));
    } else if (effect.kind !== "resend" && effect.kind !== "alert") {
      const place = placeOf(effect, platforms);
      if (effect.kind === "show-merge" && !place) continue;
      const issue = "issue" in effect ? effect.issue : (place ?? effect.dispatch.issue);
      const tracker = platforms.trackers[issue.tracker];
      // An operator's text may hold a secret, and the issue may be public.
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
  if (dispatch?.pullAudit && effects.some(({ kind }) => kind === "announce"))
    jobs.push(upkeepJob(decisionId, { task: "mark-pull", dispatchId }));
  const resend = effects.some(({ kind }) => kind === "resend");
  if (writes.length > 0 || resend) jobs.unshift(writesJob(dispatchId, decisionId));
  return { writes, jobs, resend };
}

/** The pull request that gets a write in place of the issue. */
function placeOf(effect: Effect, platforms: Platforms): Issue | undefined {
  if (effect.kind === "post") return effect.place;
  const pull = effect.kind === "show-merge" ? pullRequestOf(effect.dispatch) : null;
  return pull ? platforms.hostOf(pull.repo)?.conversationOf(pull) : undefined;
}

/**
 * Whether a write may be dropped when the tracker fails or the bot comments too often. Verdicts and reports never
 * are.
 */
function isExpendable(effect: Effect): boolean {
  if (effect.kind === "escalate") return effect.dispatch.reason === "loop_breaker";
  if (effect.kind === "answer") return effect.from === "service";
  if (effect.kind === "show-status") return effect.activity !== undefined;
  return ["explain", "notice", "react"].includes(effect.kind);
}
