import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AUDIT_HEADINGS, auditRef, describeAudit } from "../src/cli/commands/audit.js";
import { type AuditOutcome, outcomeOf } from "../src/cli/commands/local-audit.js";
import { withTicker } from "../src/cli/output/ticker.js";
import type { Terminal } from "../src/cli/terminal.js";
import { type Grade, gradeOf } from "../src/dispatch/model/grade.js";
import { gradeSummary } from "../src/messages/sections/grade.js";
import { COMMENT_LIMIT } from "../src/platforms/forge/marker.js";
import { removeTree } from "../src/sandbox/filesystem/scratch.js";
import { checkOutBase, loadBaseConfig } from "./base.js";
import type { ActionJob } from "./job.js";
import type { ActionPull } from "./pull-request.js";

export interface ActionVerdict {
  outcome: AuditOutcome | "error";
  grade: Grade | null;
  /** For the commit status. */
  summary: string;
  markdown: string;
}

/** Runs `countersign audit` on the pull request, in a checkout of its base. */
export async function auditPull(
  terminal: Omit<Terminal, "cwd">,
  job: ActionJob,
  pull: ActionPull,
  signal: AbortSignal,
): Promise<ActionVerdict> {
  const cwd = await mkdtemp(join(tmpdir(), "countersign-base-"));
  try {
    const base = await checkOutBase(cwd, pull, job.head, signal);
    const config = await loadBaseConfig(cwd, job, terminal.environment);
    const { source, ...task } = await pull.readTask();
    const audited = await withTicker({ ...terminal, cwd }, (ticking) =>
      auditRef(ticking, config, { ref: job.head, base, ...task, sandbox: true }),
    );
    // If the base was merged in, the audited commit exists only on this runner, so it cannot be linked to.
    const isMerge = audited.report.commit !== job.head;
    const notes = [
      source,
      ...(isMerge ? [`That commit is ${job.head.slice(0, 10)} with the base merged in.`] : []),
    ];
    const report = { ...audited.report, notes };
    const outcome = outcomeOf(audited);
    return {
      outcome,
      grade: gradeOf(report)?.grade ?? null,
      summary: gradeSummary(report) || `${AUDIT_HEADINGS[outcome]}.`,
      markdown: describeAudit({ ...audited, report }, isMerge ? null : pull.webUrl, COMMENT_LIMIT),
    };
  } finally {
    await removeTree(cwd);
  }
}
