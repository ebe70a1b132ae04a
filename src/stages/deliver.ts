import { unapprovedKeyFiles } from "../audit/secrets/unapproved.js";
import { OutageError, PermanentError } from "../common/errors.js";
import { pendingFindings } from "../dispatch/model/audit-report.js";
import { assignmentOf } from "../dispatch/model/dispatch.js";
import type { Outcome } from "../dispatch/model/events.js";
import { withdrawalIn } from "../dispatch/rules/runs/reading.js";
import type { Heads, Mirror } from "../git/mirror/mirror.js";
import { pullRequestText, unpassedPullRequestText } from "../messages/change.js";
import { renderOffThread } from "../messages/safe-text.js";
import { gradeSummary } from "../messages/sections/grade.js";
import { setAsideNote } from "../messages/sections/proof.js";
import { commitToLand } from "./commits/host-signing.js";
import { readIssue, taskChangeIn } from "./current-task.js";
import type { StageDeps } from "./deps.js";
import { endedPull } from "./merge/seen.js";
import { fetchHeads, type TargetHeads } from "./remote/heads.js";
import { checkBranchCanExist } from "./remote/preflight.js";
import { guardThatRefused, isBehindOnWorkflows, workflowError } from "./remote/workflow-refusals.js";
import { requestReviewers } from "./reviewers.js";
import type { StageContext } from "./stage.js";
import { catchUpWork, proposalSoFar, withRewording } from "./work-so-far.js";

/** Moves the branch to the commit that passed, and opens its pull request. Every part is safe to repeat. */
export async function deliver(deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { audit, issue } = dispatch;
  if (!audit?.passed || pendingFindings(audit).length > 0)
    throw new Error(`Dispatch ${dispatch.id} reached delivery without a passing audit.`);
  const heads = await context.heads();
  if (heads.pullState && heads.pullState !== "open") return endedPull(deps, context, heads.pullState);
  const facts = await readIssue(deps, dispatch, signal);
  const cause = withdrawalIn({ issueState: facts }, dispatch);
  if (cause) return { type: "request-withdrawn", cause };
  const changed = taskChangeIn(facts, dispatch);
  if (changed) return changed;

  const { target } = assignmentOf(dispatch);
  const { mirror } = await deps.openRepo(target.repo, signal);
  // If the audited base left the base branch, the pull request would show more than the audited diff.
  const baseStands = await mirror.contains(heads.base, audit.base);
  const reworded = await withRewording(mirror, heads, dispatch);
  // If its checkpoint had to catch up, the audited commit is only on the node that audited it.
  const canPush = baseStands && (await mirror.resolve(`${audit.commit}^{commit}`));
  const landed = canPush ? await land(deps, mirror, reworded, audit.commit, context) : "base";
  if (typeof landed === "string") return { type: "overtaken", by: heads.rebuilt ? "base" : landed };
  const { commit } = landed;

  const host = deps.platforms.hostOf(target.repo);
  if (!host) return { type: "delivered", pullRequest: null };
  const proposal = await proposalSoFar(mirror, heads, dispatch);
  const isNew = heads.published === null && !heads.rebuilt && !dispatch.delivery;
  const draft = {
    branch: target.branch,
    base: heads.baseBranch,
    isNew,
    ...(await renderOffThread(() => pullRequestText({ ...dispatch, proposal }, audit))),
  };
  const description = `Passed on attempt ${dispatch.attempt} of ${dispatch.round.maxAttempts}${setAsideNote(audit.checks)}. ${gradeSummary(audit)}`;
  await host.markAudited(target.repo, commit, description, issue.url, signal, "success", isNew);
  const pullRequest = await host.ensurePullRequest(target.repo, draft, signal);
  await requestReviewers(deps, context, { commit, url: pullRequest, isNew });
  return { type: "delivered", commit, pullRequest };
}

/** Pushes work that has not passed, at a person's request. Nothing else puts such work on a branch. */
export async function publish(deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { checkpoint, issue } = dispatch;
  if (!checkpoint) throw new PermanentError("There is no work to publish.");
  const { target } = assignmentOf(dispatch);
  const { mirror } = await deps.openRepo(target.repo, signal);
  const heads = await withRewording(mirror, await context.heads(), dispatch);
  const merged = await catchUpWork(mirror, checkpoint.commit, heads, dispatch);
  const work = merged.conflicts.length === 0 ? merged.commit : checkpoint.commit;
  if (work === heads.base) throw new PermanentError("The worker has changed nothing.");
  const base = await mirror.line(["merge-base", heads.base, work]);
  const [keyFile] = await unapprovedKeyFiles(
    mirror,
    { commit: work, base, published: heads.published },
    { known: deps.knownSecrets(), approvals: dispatch.approvals },
  );
  if (keyFile !== undefined) {
    throw new PermanentError(
      `It adds a private key that nobody has approved, in ${keyFile}. Have the worker take it out, or approve it once the audit passes.`,
    );
  }
  const landed = await land(deps, mirror, heads, work, context);
  if (landed === "base" && merged.conflicts.length === 0) {
    const newer = await fetchHeads(deps, dispatch, signal);
    return publish(deps, { ...context, heads: () => Promise.resolve(newer) });
  }
  if (typeof landed === "string")
    throw new PermanentError(`It conflicts with newer commits on its ${landed}.`);
  const { commit } = landed;
  const pushed = { commit, base };

  const host = deps.platforms.hostOf(target.repo);
  if (!host) return { type: "published", ...pushed, pullRequest: null };
  const proposal = await proposalSoFar(mirror, heads, dispatch);
  const draft = {
    branch: target.branch,
    base: heads.baseBranch,
    unpassed: true,
    ...(await renderOffThread(() => unpassedPullRequestText({ ...dispatch, proposal }))),
  };
  const description = "Not passed: published by a person";
  await host.markAudited(target.repo, commit, description, issue.url, signal, "failure");
  const pullRequest = await host.ensurePullRequest(target.repo, draft, signal);
  return { type: "published", ...pushed, pullRequest };
}

/** Returns the commit that the branch then has. Otherwise says which of the two the work must catch up with first. */
async function land(
  deps: StageDeps,
  mirror: Mirror,
  heads: TargetHeads,
  work: string,
  context: StageContext,
): Promise<{ commit: string } | "base" | "branch"> {
  const { dispatch, signal } = context;
  try {
    // Signing may push too, and so be refused in the same way.
    const commit = await commitToLand(deps, heads, work, context);
    return (await moveBranch(mirror, heads, { work, commit }, context)) ? { commit } : "branch";
  } catch (error) {
    const guard = guardThatRefused(error);
    if (!guard) throw error;
    const newer = await withRewording(mirror, await fetchHeads(deps, dispatch, signal), dispatch);
    if (await isBehindOnWorkflows(mirror, guard, work, newer)) return "base";
    throw await workflowError(mirror, guard, work);
  }
}

/** `commit` is `work` or its signed copy. False if the branch has commits that it lacks. */
async function moveBranch(
  mirror: Mirror,
  { published, rebuilt, rewordedFrom }: Heads,
  { work, commit }: { work: string; commit: string },
  context: StageContext,
): Promise<boolean> {
  const replacing = rebuilt?.tip ?? rewordedFrom;
  if (published !== null && !replacing && (await mirror.contains(published, commit))) return true;
  // A rebuilt branch is copied for signing too, so only the unsigned work has it as an ancestor.
  if (published !== null && !(await mirror.contains(rebuilt ? work : commit, published))) return false;
  await context.confirmCurrent();
  const { branch } = assignmentOf(context.dispatch).target;
  try {
    await mirror.push(commit, `refs/heads/${branch}`, replacing);
  } catch (error) {
    if (!guardThatRefused(error) && !(error instanceof OutageError))
      await checkBranchCanExist(mirror, branch);
    throw error;
  }
  return true;
}
