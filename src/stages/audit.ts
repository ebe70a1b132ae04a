import { briefOf } from "../agents/prompt/brief.js";
import { auditCommit, type Audited } from "../audit/audit.js";
import { retryThroughOutage } from "../common/outage-retry.js";
import { pendingFindings, stoppedForApproval } from "../dispatch/model/audit-report.js";
import { assignmentOf } from "../dispatch/model/dispatch.js";
import type { Outcome, TaskChanged } from "../dispatch/model/events.js";
import type { Exam } from "../dispatch/model/evidence.js";
import { StageError } from "../dispatch/stage-error.js";
import { gradeSummary } from "../messages/sections/grade.js";
import { leftOutLines } from "../messages/sections/left-out.js";
import { setAsideNote } from "../messages/sections/proof.js";
import { REPLIES_LOST, withNotes } from "../messages/sections/verdict-notes.js";
import { accessFor } from "../sandbox/network/access.js";
import { caveatsIn, readIssue, taskChangeIn, withCurrentTask } from "./current-task.js";
import type { OpenRepo, StageDeps } from "./deps.js";
import { reportOutage } from "./outage.js";
import { fetchAttachments } from "./prompt/attachments.js";
import { fetchHeads } from "./remote/heads.js";
import type { StageContext } from "./stage.js";
import { checkpointOf } from "./step/save.js";
import { catchUpWork, withRewording } from "./work-so-far.js";

/** `inspectPullRequest` has set a failing status for this case, which no audit may replace. */
const BASE_LOST: Outcome = {
  type: "rechecked",
  summary: "The branch holds commits that were removed from its base.",
};

/** Merges the newest base into the checkpoint, and audits the result: what passes is what would land. */
export async function runAudit(deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  // There is no checkpoint if every step that writes was skipped.
  const work = dispatch.checkpoint;
  const { target } = assignmentOf(dispatch);
  const repo = await deps.openRepo(target.repo, signal);
  const heads = await withRewording(repo.mirror, await context.heads(), dispatch);
  const start = work?.commit ?? heads.published ?? heads.base;
  const { commit, conflicts } = await catchUpWork(repo.mirror, start, heads, dispatch);
  if (conflicts.length > 0 || work?.conflicts?.length) return { type: "overtaken", by: "conflict" };
  const checkpoint =
    commit === work?.commit ? work : { ...checkpointOf(context, heads, commit), leftOut: work?.leftOut };

  const commits = { base: heads.base, commit };
  const { report, diff, brokenOnBase, toolchain } = await auditCommits(deps, repo, commits, context);
  if (!brokenOnBase) {
    const { changed, caveats } = await compareWithIssue(deps, context);
    const all = [...report.caveats, ...leftOutLines(work?.leftOut), ...caveats];
    const noted = withNotes({ ...report, caveats: all }, dispatch, heads.rebuilt !== undefined);
    return changed ?? { type: "audit-finished", checkpoint, report: noted, diff };
  }

  const { name, summary, output } = brokenOnBase;
  const detail = [`On the base branch too, \`${name}\` ${summary}.`, ...toolchain].join(" ");
  // A setup that fails on the base too is often a brief registry outage, so it is retried.
  throw new StageError(
    { fault: "base_broken", detail, output, base: heads.base },
    { permanent: Object.hasOwn(repo.settings.checks, name), checkpoint },
  );
}

/** No verdict is posted for a task that has changed. If the tracker is unreachable, delivery checks again. */
async function compareWithIssue(
  deps: StageDeps,
  { dispatch, signal, log }: StageContext,
): Promise<{ changed: TaskChanged | null; caveats: string[] }> {
  try {
    const facts = await readIssue(deps, dispatch, signal);
    return { changed: taskChangeIn(facts, dispatch), caveats: caveatsIn(facts, dispatch) };
  } catch (error) {
    log.warn({ err: error }, "could not read the issue again after the audit");
    const caveat =
      "The issue could not be read again after the audit. Comments that were added since the worker started may not be covered.";
    return { changed: null, caveats: [caveat] };
  }
}

/** Audits a commit that a person pushed, unmerged, and reports only through its commit status. */
export async function runRecheck(deps: StageDeps, context: StageContext): Promise<Outcome> {
  const { dispatch, signal } = context;
  const { target } = assignmentOf(dispatch);
  const repo = await deps.openRepo(target.repo, signal);
  const { base: tip, published: commit, rebuilt } = await context.heads();
  if (rebuilt) return BASE_LOST;
  if (commit === null || (commit === dispatch.delivery?.commit && !dispatch.recheckAskedOn))
    return { type: "rechecked", summary: "The branch's latest commit was not pushed by a person." };
  const base = await repo.mirror.line(["merge-base", tip, commit]);
  const facts = await readIssue(deps, dispatch, signal);
  const current = withCurrentTask(facts, dispatch);
  const audited = await auditCommits(deps, repo, { base, commit }, { ...context, dispatch: current });
  audited.report.caveats.push(...caveatsIn(facts, current), ...(dispatch.repliesLost ? [REPLIES_LOST] : []));
  const status = statusFor(audited);
  const mark = async (): Promise<boolean> => {
    if ((await fetchHeads(deps, dispatch, signal)).rebuilt) return false;
    await context.confirmCurrent();
    const description = `${dispatch.repliesLost ? "Audited without some replies that were lost. " : ""}${status.description}`;
    const host = deps.platforms.hostOf(target.repo);
    // A host skips a status that it has set before, so a commit that is audited again needs another link.
    const url = dispatch.recheckAskedOn
      ? `${dispatch.issue.url}#audit-${context.run.id}`
      : dispatch.issue.url;
    await host?.markAudited(target.repo, commit, description, url, signal, status.state);
    return true;
  };
  if (!(await retryThroughOutage(mark, signal, reportOutage(context, deps.redact)))) return BASE_LOST;
  const evidence = audited.brokenOnBase ? {} : { report: audited.report, diff: audited.diff };
  const lead = dispatch.recheckAskedOn ? `The commit ${commit} was audited.` : `A person pushed ${commit}.`;
  return { type: "rechecked", summary: `${lead} ${status.description}`, ...evidence };
}

function statusFor({ report, brokenOnBase }: Audited): {
  state: "success" | "failure" | "pending";
  description: string;
} {
  if (brokenOnBase)
    return { state: "pending", description: `Not judged: ${brokenOnBase.name} fails on the base too` };
  if (!report.passed && !stoppedForApproval(report))
    return { state: "failure", description: `Failed: ${report.gaps[0] ?? ""}` };
  const [finding] = pendingFindings(report);
  return finding
    ? { state: "pending", description: `For a person to judge: ${finding.summary}` }
    : { state: "success", description: `Passed${setAsideNote(report.checks)}. ${gradeSummary(report)}` };
}

export async function auditCommits(
  deps: StageDeps,
  { mirror, settings }: OpenRepo,
  commits: { base: string; commit: string },
  { dispatch, run, agents, signal, log, track, onRefused, exam }: StageContext,
): Promise<Audited> {
  const brief = await briefOf(dispatch, settings);
  let written: Promise<Exam> | undefined;
  const subject = {
    ...commits,
    repo: mirror,
    settings,
    network: accessFor(deps.config, settings, onRefused),
    branch: assignmentOf(dispatch).target.branch,
    brief,
    fetchAttachments: (folder: string) => fetchAttachments(deps, { dispatch, signal, log }, brief, folder),
    exam: exam && (() => (written ??= exam(dispatch, commits.base))),
    auditors: agents,
    approvals: dispatch.approvals,
    leftOut: run.stage === "audit" ? dispatch.checkpoint?.leftOut : undefined,
    lastProblem: run.failures.findLast(({ fault }) => fault === "verdict_unreadable")?.detail ?? null,
    log,
    track,
  };
  return deps.withScratch(dispatch.id, (directory) => auditCommit(deps, { ...subject, directory }));
}
