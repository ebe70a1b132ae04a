import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { briefFor } from "../../agents/prompt/brief.js";
import { auditorCandidates, examinerCandidates } from "../../agents/supervision/candidates.js";
import { withTracking } from "../../agents/supervision/progress.js";
import { auditCommit, type Audited } from "../../audit/audit.js";
import type { AuditDeps } from "../../audit/deps.js";
import type { Subject } from "../../audit/subject.js";
import { CommandFailed, SetupError } from "../../common/errors.js";
import { withInterruption } from "../../common/interruption.js";
import { LiveConfig } from "../../config/live.js";
import type { Config } from "../../config/schema/settings.js";
import { readTextFile } from "../../config/text-file.js";
import { pendingFindings, stoppedForApproval } from "../../dispatch/model/audit-report.js";
import type { IssueText } from "../../dispatch/model/issue.js";
import { StageError } from "../../dispatch/stage-error.js";
import { checkGit } from "../../git/version.js";
import { pendingHunks, verdictDetails } from "../../messages/comments/verdict.js";
import { paragraphs, renderWithin } from "../../messages/layout.js";
import { gradeFields } from "../../messages/sections/grade.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import { accessFor } from "../../sandbox/network/access.js";
import { createLog } from "../../service/log.js";
import { createTools } from "../../service/tools.js";
import { createDialog } from "../dialog.js";
import { markdownFor } from "../output/markdown.js";
import type { TickingTerminal } from "../output/ticker.js";
import { type SandboxOptions, sandboxOrConsent } from "../sandbox.js";
import { type CommonOptions, configFor, print } from "../terminal.js";
import { openLocalBranch } from "./local-branch.js";
import { withLocalExam } from "./local-exam.js";

export interface AuditOptions extends CommonOptions, SandboxOptions {
  task: string;
  base?: string;
  repo?: string;
}

const AUDITOR_RUNS = 3;
const MAX_OUTPUT_LENGTH = 200_000;

const HEADINGS = {
  passed: "Audit passed",
  failed: "Audit failed",
  approval_needed: "Approval needed",
  base_broken: "The base fails in the same way, so the change cannot be judged",
};

/** Audits a local branch in a copy of the repository, and leaves the user's own as it is. */
export async function audit(terminal: TickingTerminal, options: AuditOptions, ref: string): Promise<void> {
  const task = await readTask(resolve(terminal.cwd, options.task));
  const config = await configFor(terminal, options, { local: true });
  await checkGit();
  const directory = await mkdtemp(join(tmpdir(), "countersign-audit-"));
  try {
    const audited = await withInterruption((signal) =>
      auditBranch({ ...config, dataDir: directory }, terminal, { ...options, ref, task }, signal),
    );
    const outcome = outcomeOf(audited);
    const passed = outcome === "passed";
    print(terminal, options, { outcome, ...audited.report, passed, ...gradeFields(audited.report) }, () =>
      markdownFor(terminal, terminal.stdout)(describe(outcome, audited)),
    );
    if (!passed) throw new CommandFailed(`${HEADINGS[outcome]}.`);
  } finally {
    await removeTree(directory);
  }
}

async function auditBranch(
  config: Config,
  terminal: TickingTerminal,
  request: SandboxOptions & { ref: string; base?: string; repo?: string; task: IssueText },
  signal: AbortSignal,
): Promise<Audited> {
  const { cwd, environment, stderr, ticker } = terminal;
  const log = createLog(config, "error", stderr);
  const { name, baseBranch, ...branch } = await ticker.track("copying the repository", () =>
    openLocalBranch(config, cwd, request, signal),
  );
  const sandbox = await sandboxOrConsent(config, request, createDialog(terminal, signal));
  const tier = branch.settings.tier ?? config.tier;
  const auditors = auditorCandidates(config, branch.settings, tier).flatMap((candidates) =>
    candidates.slice(0, 1).map(({ agent }) => agent),
  );
  const examiners = examinerCandidates(config, branch.settings).map(({ agent }) => agent);
  const tools = await createTools(
    new LiveConfig(config),
    sandbox,
    [...new Set([...auditors, ...examiners])],
    { environment, log },
  );
  const auditDeps = tools.depsFor(config);
  const heading = { identifier: request.ref, url: "", repo: name, baseBranch, attempt: 1, maxAttempts: 1 };
  const brief = await briefFor({ ...heading, tier }, { ...request.task, remarks: [] }, branch.settings);
  const subject: Omit<Subject, "directory"> = {
    ...branch,
    brief,
    branch: "countersign/audit",
    network: accessFor(config, branch.settings),
    auditors: auditors.map((auditor) => withTracking(auditDeps.agentNamed(auditor), ticker.track)),
    approvals: [],
    lastProblem: null,
    log,
    track: ticker.track,
  };
  return withLocalExam(auditDeps, subject, examiners, (exam) =>
    auditWithRetries(auditDeps, { ...subject, exam }, terminal),
  );
}

async function auditWithRetries(
  auditDeps: AuditDeps,
  subject: Omit<Subject, "directory">,
  { ticker }: TickingTerminal,
): Promise<Audited> {
  for (let run = 1; ; run += 1) {
    try {
      const directory = await mkdtemp(join(auditDeps.config.dataDir, "run-"));
      return await ticker.trackOverall("the audit", () => auditCommit(auditDeps, { ...subject, directory }));
    } catch (error) {
      if (!(error instanceof StageError)) throw error;
      const { fault, detail, output } = error.failure;
      if (error.extra.permanent || run === AUDITOR_RUNS)
        throw new CommandFailed(auditDeps.redact(`${detail}\n${output}`));
      if (fault === "verdict_unreadable") subject.lastProblem = detail;
    }
  }
}

async function readTask(file: string): Promise<IssueText> {
  const text = (await readTextFile(file))?.replace(/\r\n?/g, "\n").trim();
  if (!text) throw new SetupError(`${file} is missing or empty. Write in it what the change is meant to do.`);
  const [first = "", ...rest] = text.split("\n");
  // A task that opens with a list has no title, so its first item stays in the description.
  if (/^(?:[-+*]|\d+[.)]) /.test(first)) return { title: "The task", description: text };
  return { title: first.replace(/^#+\s*/, "").trim(), description: rest.join("\n").trim() };
}

function outcomeOf({ report, brokenOnBase }: Audited): keyof typeof HEADINGS {
  if (brokenOnBase) return "base_broken";
  if (!report.passed && !stoppedForApproval(report)) return "failed";
  return pendingFindings(report).length > 0 ? "approval_needed" : "passed";
}

/** Markdown, as on an issue, so that CI can put it in a job's summary. */
function describe(outcome: keyof typeof HEADINGS, { report }: Audited): string {
  return renderWithin(MAX_OUTPUT_LENGTH, (room) =>
    paragraphs(
      `## ${HEADINGS[outcome]}`,
      outcome === "approval_needed" && pendingHunks(report, room),
      verdictDetails(report, null, room),
    ),
  );
}
