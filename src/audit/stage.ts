import type { Outcome } from "../dispatch/events.js";
import { commitMessage } from "../messages/change.js";
import { fullDiskIn } from "../work/disk.js";
import { briefOf } from "../work/prompt-variables.js";
import { assignmentOf, type StageContext, StageError } from "../work/stage.js";
import type { Workshop } from "../work/workshop.js";
import { catchUpCheckpoint } from "../workspace/commits.js";
import { auditCommit } from "./audit.js";

/** Merges the newest base into the checkpoint, and audits the result: what passes is what would land. */
export async function runAudit(
  workshop: Workshop,
  { dispatch, run, agents, signal, log }: StageContext,
): Promise<Outcome> {
  const work = dispatch.checkpoint;
  if (!work) throw new Error(`Dispatch ${dispatch.id} reached its audit without a checkpoint.`);
  const { target } = assignmentOf(dispatch);
  const { mirror, settings } = await workshop.openRepo(target.repo, signal);
  const heads = await mirror.fetch(dispatch.id, target);
  const { commit, conflicts } = await catchUpCheckpoint(mirror, work.commit, heads, commitMessage(dispatch));
  if (conflicts.length > 0) return { type: "overtaken" };
  const checkpoint = commit === work.commit ? work : await mirror.checkpoint(dispatch.id, run.id, commit);

  const subject = {
    repo: mirror,
    settings,
    base: heads.base,
    commit,
    branch: target.branch,
    brief: briefOf(dispatch, settings),
    auditors: agents,
    approvals: dispatch.approvals,
    lastProblem: run.failures.findLast(({ fault }) => fault === "verdict_unreadable")?.detail ?? null,
    log,
  };
  const { report, brokenOnBase } = await workshop.withScratch(dispatch.id, (directory) =>
    auditCommit(workshop, { ...subject, directory }),
  );
  const [fullDisk] = report.checks.flatMap(
    ({ status, output }) => (status === "failed" && fullDiskIn(output)) || [],
  );
  if (fullDisk) throw new StageError(fullDisk, { checkpoint });
  if (!brokenOnBase) return { type: "audit-finished", checkpoint, report };

  const { name, summary, output } = brokenOnBase;
  const detail = `On the base branch too, \`${name}\` ${summary}.`;
  // A setup that fails everywhere is often a registry's bad minute, and is worth trying again.
  throw new StageError(
    { fault: "base_broken", detail, output, base: heads.base },
    { permanent: name !== "setup", checkpoint },
  );
}
