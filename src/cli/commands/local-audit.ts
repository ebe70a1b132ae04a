// One audit with no service around it, as `audit` and `replay` run them.
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Logger } from "pino";
import { asAuthorsClaim, briefFor } from "../../agents/prompt/brief.js";
import { auditorCandidates, examinerCandidates } from "../../agents/supervision/candidates.js";
import { withTracking } from "../../agents/supervision/progress.js";
import { auditCommit, type Audited } from "../../audit/audit.js";
import type { Subject } from "../../audit/subject.js";
import { CommandFailed } from "../../common/errors.js";
import { withInterruption } from "../../common/interruption.js";
import type { Config, RepoConfig } from "../../config/schema/settings.js";
import { pendingFindings, stoppedForApproval } from "../../dispatch/model/audit-report.js";
import type { IssueText } from "../../dispatch/model/issue.js";
import { StageError } from "../../dispatch/stage-error.js";
import { checkGit } from "../../git/version.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import { accessFor } from "../../sandbox/network/access.js";
import type { RunnerDeps } from "../../stages/deps.js";
import type { Ticker } from "../output/ticker.js";
import type { LocalBranch } from "./local-branch.js";
import { withLocalExam } from "./local-exam.js";

const AUDITOR_RUNS = 3;

export type AuditOutcome = "passed" | "failed" | "approval_needed" | "base_broken";

export interface AuditAgents {
  /** Each must pass the change. */
  auditors: string[];
  /** In order of preference. */
  examiners: string[];
}

export interface LocalAuditJob extends AuditAgents {
  branch: LocalBranch;
  identifier: string;
  task: IssueText;
  /** The agents get the task as quoted data, since someone who is not trusted may have written it. */
  isAuthorsTask?: boolean;
  log: Logger;
  ticker: Ticker;
}

/** Gives `use` a `dataDir` that is removed afterwards, and a signal that Ctrl-C aborts. */
export async function withTemporaryData<T>(
  use: (dataDir: string, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  await checkGit();
  const directory = await mkdtemp(join(tmpdir(), "countersign-audit-"));
  try {
    return await withInterruption((signal) => use(directory, signal));
  } finally {
    await removeTree(directory);
  }
}

export function auditAgentsOf(config: Config, settings: RepoConfig): AuditAgents {
  return {
    auditors: auditorCandidates(config, settings, settings.tier ?? config.tier).flatMap((candidates) =>
      candidates.slice(0, 1).map(({ agent }) => agent),
    ),
    examiners: examinerCandidates(config, settings).map(({ agent }) => agent),
  };
}

/** If the audit cannot finish, throws a `CommandFailed` whose cause is the `StageError`. */
export async function auditLocally(deps: RunnerDeps, job: LocalAuditJob): Promise<Audited> {
  const { identifier, log, ticker } = job;
  const { name, baseBranch, ...branch } = job.branch;
  const tier = branch.settings.tier ?? deps.config.tier;
  const heading = { identifier, url: "", repo: name, baseBranch, attempt: 1, maxAttempts: 1, tier };
  const brief = await briefFor(heading, { ...job.task, remarks: [] }, branch.settings);
  const subject: Omit<Subject, "directory"> = {
    ...branch,
    brief: job.isAuthorsTask ? asAuthorsClaim(brief) : brief,
    branch: "countersign/audit",
    network: accessFor(deps.config, branch.settings),
    auditors: job.auditors.map((auditor) => withTracking(deps.agentNamed(auditor), ticker.track)),
    approvals: [],
    lastProblem: null,
    log,
    track: ticker.track,
  };
  return withLocalExam(deps, subject, job.examiners, (exam) =>
    auditWithRetries(deps, { ...subject, exam }, ticker),
  );
}

async function auditWithRetries(
  deps: RunnerDeps,
  subject: Omit<Subject, "directory">,
  ticker: Ticker,
): Promise<Audited> {
  for (let run = 1; ; run += 1) {
    const directory = await mkdtemp(join(deps.config.dataDir, "run-"));
    try {
      return await ticker.trackOverall("the audit", () => auditCommit(deps, { ...subject, directory }));
    } catch (error) {
      if (!(error instanceof StageError)) throw error;
      const { fault, detail, output } = error.failure;
      if (error.extra.permanent || run === AUDITOR_RUNS)
        throw new CommandFailed(deps.redact(`${detail}\n${output}`), { cause: error });
      if (fault === "verdict_unreadable") subject.lastProblem = detail;
    } finally {
      await removeTree(directory);
    }
  }
}

export function outcomeOf({ report, brokenOnBase }: Audited): AuditOutcome {
  if (brokenOnBase) return "base_broken";
  if (!report.passed && !stoppedForApproval(report)) return "failed";
  return pendingFindings(report).length > 0 ? "approval_needed" : "passed";
}
