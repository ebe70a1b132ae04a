import { pendingFindings } from "../dispatch/audit-report.js";
import type { Outcome } from "../dispatch/events.js";
import { pullRequestText } from "../messages/change.js";
import { assignmentOf, type StageContext } from "./stage.js";
import { isWorkflowRefusal, workflowError } from "./workflows.js";
import type { Workshop } from "./workshop.js";

/** Moves the branch to the commit that passed, and opens its pull request. Every part is safe to repeat. */
export async function deliver(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { audit, issue } = dispatch;
  if (!audit?.passed || pendingFindings(audit).length > 0)
    throw new Error(`Dispatch ${dispatch.id} reached delivery without a passing audit.`);
  const { target } = assignmentOf(dispatch);
  const { mirror } = await workshop.openRepo(target.repo, signal);
  const { base, published } = await mirror.fetch(dispatch.id, target);

  if (published === null || !(await mirror.contains(published, audit.commit))) {
    if (published !== null && !(await mirror.contains(audit.commit, published))) return { type: "overtaken" };
    await context.confirmCurrent();
    await mirror.push(audit.commit, `refs/heads/${target.branch}`).catch(async (error: unknown) => {
      throw isWorkflowRefusal(error) ? await workflowError(mirror, published ?? base, audit.commit) : error;
    });
  }

  const host = workshop.trackers.codeHost;
  if (!host) return { type: "delivered", pullRequest: null };
  const draft = { branch: target.branch, base: target.baseBranch, ...pullRequestText(dispatch, audit) };
  const description = `Passed on attempt ${dispatch.attempt} of ${dispatch.round.maxAttempts}`;
  await host.markAudited(target.repo, audit.commit, description, issue.url, signal);
  return { type: "delivered", pullRequest: await host.ensurePullRequest(target.repo, draft, signal) };
}
