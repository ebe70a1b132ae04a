import { type Dispatch, pullRequestOf } from "../dispatch/model/dispatch.js";
import type { Feedback, PullInspected } from "../dispatch/model/events.js";
import type { StageDeps } from "./deps.js";
import { inspectCi } from "./inspect-ci.js";
import { seenMergeOf } from "./merge/seen.js";
import { fetchHeads } from "./remote/heads.js";
import { type OnIgnored, readNewReviews } from "./reviews.js";

const SERVICE = "Countersign";

/** Reads a pull request's current state. Webhooks only trigger this, so their order and number do not matter. */
export async function inspectPullRequest(
  deps: StageDeps,
  dispatch: Dispatch,
  onIgnored: OnIgnored,
  signal: AbortSignal,
): Promise<PullInspected | null> {
  const pull = pullRequestOf(dispatch);
  const host = pull && deps.platforms.hostOf(pull.repo);
  const { delivery, target } = dispatch;
  if (!pull || !host || !delivery || !target) return null;
  if (delivery.state === "merged") {
    await readNewReviews(host, dispatch, "merged", onIgnored, signal);
    return null;
  }
  const facts = await host.readPullRequest(pull.repo, pull.number, signal);
  const { state, head, base, conflicted } = facts;
  const inspected = { type: "pull-inspected", url: pull.url, state, head } as const;
  const { feedback, reviews } = await readNewReviews(host, dispatch, state, onIgnored, signal);
  if (state !== "open") return { ...inspected, merged: await seenMergeOf(deps, dispatch, facts, signal) };

  const fromService = (kind: Feedback["kind"], body: string, id = `${kind}-${head}`): number =>
    feedback.push({ kind, at: Date.now(), remark: { id, author: SERVICE, body } });
  if (conflicted) fromService("conflict", `The pull request conflicts with ${base}. Resolve the conflicts.`);
  // Version 0.1.0 stored `ci-COMMIT` once a commit's failures had had their round.
  const readsCi =
    dispatch.state === "done" && head === delivery.commit && !delivery.heard.includes(`ci-${head}`);
  const ci = readsCi ? await inspectCi(deps, host, { repo: pull.repo, head, base, delivery }, signal) : null;
  if (ci?.request) fromService("ci", ci.request.body, ci.request.id);
  const mergeBase = await checkBase(deps, dispatch, signal);
  return { ...inspected, feedback, reviews, failedChecks: ci?.failedChecks, baseBranch: base, mergeBase };
}

/**
 * Fails the commit status at once if the pull request shows commits dropped from the base, since anyone may merge
 * before the round ends. Otherwise returns the branch's merge base.
 */
async function checkBase(
  deps: StageDeps,
  dispatch: Dispatch,
  signal: AbortSignal,
): Promise<PullInspected["mergeBase"]> {
  const { target, delivery, issue } = dispatch;
  if (!target) return undefined;
  const { base, published, rebuilt, baseBranch } = await fetchHeads(deps, dispatch, signal);
  if (rebuilt) {
    const description = `It brings in commits that are not the bot's work. The next round, or /countersign retry, rebuilds it on ${baseBranch}`;
    const host = deps.platforms.hostOf(target.repo);
    await host?.markAudited(target.repo, rebuilt.tip, description, issue.url, signal, "failure");
    return { commit: null, delivered: delivery?.commit };
  }
  if (published === null) return undefined;
  const { mirror } = await deps.openRepo(target.repo, signal);
  const commit = await mirror.line(["merge-base", base, published], { expect: [1] });
  return commit && commit !== published ? { commit, delivered: delivery?.commit } : undefined;
}
