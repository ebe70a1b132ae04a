import { PermanentError } from "../common/errors.js";
import { pendingFindings } from "../dispatch/audit-report.js";
import type { Outcome } from "../dispatch/events.js";
import { commitMessage, pullRequestText, unpassedPullRequestText } from "../messages/change.js";
import { composed } from "../messages/safe-text.js";
import { catchUpCheckpoint } from "../workspace/commits.js";
import type { Heads, Mirror } from "../workspace/mirror.js";
import { pullStateOf } from "./inspect.js";
import { assignmentOf, type StageContext } from "./stage.js";
import { isWorkflowRefusal, workflowError } from "./workflows.js";
import type { Workshop } from "./workshop.js";

/** Moves the branch to the commit that passed, and opens its pull request. Every part is safe to repeat. */
export async function deliver(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { audit, issue } = dispatch;
  if (!audit?.passed || pendingFindings(audit).length > 0)
    throw new Error(`Dispatch ${dispatch.id} reached delivery without a passing audit.`);
  const state = await pullStateOf(workshop, dispatch, signal);
  if (state && state !== "open") return { type: "pull-ended", state };
  const { target } = assignmentOf(dispatch);
  const { mirror } = await workshop.openRepo(target.repo, signal);
  if (!(await moveBranch(mirror, await mirror.fetch(dispatch.id, target), audit.commit, context)))
    return { type: "overtaken" };

  const host = workshop.trackers.codeHost;
  if (!host) return { type: "delivered", pullRequest: null };
  const draft = {
    branch: target.branch,
    base: target.baseBranch,
    ...(await composed(() => pullRequestText(dispatch, audit))),
  };
  const description = `Passed on attempt ${dispatch.attempt} of ${dispatch.round.maxAttempts}`;
  await host.markAudited(target.repo, audit.commit, description, issue.url, signal);
  return { type: "delivered", pullRequest: await host.ensurePullRequest(target.repo, draft, signal) };
}

/** The one way, on a person's word, for work that has not passed to reach a branch. */
export async function publish(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { checkpoint, issue } = dispatch;
  if (!checkpoint) throw new PermanentError("There is no work to publish.");
  const { target } = assignmentOf(dispatch);
  const { mirror } = await workshop.openRepo(target.repo, signal);
  const heads = await mirror.fetch(dispatch.id, target);
  const merged = await catchUpCheckpoint(mirror, checkpoint.commit, heads, commitMessage(dispatch));
  const commit = merged.conflicts.length === 0 ? merged.commit : checkpoint.commit;
  if (commit === heads.base) throw new PermanentError("The worker has changed nothing.");
  if (!(await moveBranch(mirror, heads, commit, context)))
    throw new PermanentError("It conflicts with newer commits on its branch.");

  const host = workshop.trackers.codeHost;
  if (!host) return { type: "published", commit, pullRequest: null };
  const draft = {
    branch: target.branch,
    base: target.baseBranch,
    unpassed: true,
    ...(await composed(() => unpassedPullRequestText(dispatch))),
  };
  await host.markAudited(
    target.repo,
    commit,
    "Not passed: published by a person",
    issue.url,
    signal,
    "failure",
  );
  return { type: "published", commit, pullRequest: await host.ensurePullRequest(target.repo, draft, signal) };
}

/** False if the branch has commits that this one lacks. */
async function moveBranch(
  mirror: Mirror,
  { base, published }: Heads,
  commit: string,
  context: StageContext,
): Promise<boolean> {
  if (published !== null && (await mirror.contains(published, commit))) return true;
  if (published !== null && !(await mirror.contains(commit, published))) return false;
  await context.confirmCurrent();
  await mirror
    .push(commit, `refs/heads/${assignmentOf(context.dispatch).target.branch}`)
    .catch(async (error: unknown) => {
      throw isWorkflowRefusal(error) ? await workflowError(mirror, published ?? base, commit) : error;
    });
  return true;
}
