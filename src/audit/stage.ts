import { pendingFindings } from "../dispatch/audit-report.js";
import type { Outcome } from "../dispatch/events.js";
import { commitMessage } from "../messages/change.js";
import { fetchAttachments } from "../work/attachments.js";
import { briefOf } from "../work/prompt-variables.js";
import { assignmentOf, type StageContext, StageError } from "../work/stage.js";
import type { OpenRepo, Workshop } from "../work/workshop.js";
import { catchUpCheckpoint } from "../workspace/commits.js";
import { auditCommit, type Audited } from "./audit.js";

/** Merges the newest base into the checkpoint, and audits the result: what passes is what would land. */
export async function runAudit(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, run, signal } = context;
  // There is none if every step that writes was skipped.
  const work = dispatch.checkpoint;
  const { target } = assignmentOf(dispatch);
  const repo = await workshop.openRepo(target.repo, signal);
  const { mirror } = repo;
  const heads = await mirror.fetch(dispatch.id, target);
  const { commit, conflicts } = await catchUpCheckpoint(
    mirror,
    work?.commit ?? heads.published ?? heads.base,
    heads,
    commitMessage(dispatch),
  );
  if (conflicts.length > 0) return { type: "overtaken" };
  const checkpoint = commit === work?.commit ? work : await mirror.checkpoint(dispatch.id, run.id, commit);

  const { report, diff, brokenOnBase } = await judge(workshop, repo, { base: heads.base, commit }, context);
  if (!brokenOnBase) return { type: "audit-finished", checkpoint, report, diff };

  const { name, summary, output } = brokenOnBase;
  const detail = `On the base branch too, \`${name}\` ${summary}.`;
  // A setup that fails everywhere is often a registry's bad minute, and is worth trying again.
  throw new StageError(
    { fault: "base_broken", detail, output, base: heads.base },
    { permanent: name !== "setup", checkpoint },
  );
}

/** Audits the tip that a person pushed, exactly as it is, and says the result in its status alone. */
export async function runRecheck(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { target } = assignmentOf(dispatch);
  const repo = await workshop.openRepo(target.repo, signal);
  const { base: tip, published: commit } = await repo.mirror.fetch(dispatch.id, target);
  if (commit === null || commit === dispatch.delivery?.commit)
    return { type: "rechecked", summary: "The branch has no commit of a person's at its tip." };
  const base = await repo.mirror.line(["merge-base", tip, commit]);
  const audited = await judge(workshop, repo, { base, commit }, context);
  const { state, description } = statusFor(audited);
  await context.confirmCurrent();
  await workshop.trackers.codeHost?.markAudited(
    target.repo,
    commit,
    description,
    dispatch.issue.url,
    signal,
    state,
  );
  const evidence = audited.brokenOnBase ? {} : { report: audited.report, diff: audited.diff };
  return { type: "rechecked", summary: `A person pushed ${commit}. ${description}`, ...evidence };
}

function statusFor({ report, brokenOnBase }: Audited): {
  state: "success" | "failure" | "pending";
  description: string;
} {
  if (brokenOnBase)
    return { state: "pending", description: `Not judged: ${brokenOnBase.name} fails on the base too` };
  if (!report.passed) return { state: "failure", description: `Failed: ${report.gaps[0] ?? ""}` };
  const [finding] = pendingFindings(report);
  return finding
    ? { state: "pending", description: `For a person to judge: ${finding.summary}` }
    : { state: "success", description: "Passed" };
}

async function judge(
  workshop: Workshop,
  { mirror, settings }: OpenRepo,
  commits: { base: string; commit: string },
  { dispatch, run, agents, signal, log }: StageContext,
): Promise<Audited> {
  const brief = await briefOf(dispatch, settings);
  const subject = {
    ...commits,
    repo: mirror,
    settings,
    branch: assignmentOf(dispatch).target.branch,
    brief,
    fetchAttachments: (folder: string) =>
      fetchAttachments(workshop, { dispatch, signal, log }, brief, folder),
    auditors: agents,
    approvals: dispatch.approvals,
    lastProblem: run.failures.findLast(({ fault }) => fault === "verdict_unreadable")?.detail ?? null,
    log,
  };
  return workshop.withScratch(dispatch.id, (directory) => auditCommit(workshop, { ...subject, directory }));
}
