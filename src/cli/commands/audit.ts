import { resolve } from "node:path";
import type { Audited } from "../../audit/audit.js";
import { CommandFailed, SetupError } from "../../common/errors.js";
import { LiveConfig } from "../../config/live.js";
import type { Config } from "../../config/schema/settings.js";
import { readTextFile } from "../../config/text-file.js";
import type { IssueText } from "../../dispatch/model/issue.js";
import { pendingHunks, verdictDetails } from "../../messages/comments/verdict.js";
import { paragraphs, renderWithin } from "../../messages/layout.js";
import { gradeFields } from "../../messages/sections/grade.js";
import { createLog } from "../../service/log.js";
import { createTools } from "../../service/tools.js";
import { createDialog } from "../dialog.js";
import { markdownFor } from "../output/markdown.js";
import type { TickingTerminal } from "../output/ticker.js";
import { type SandboxOptions, sandboxOrConsent } from "../sandbox.js";
import { type CommonOptions, configFor, print } from "../terminal.js";
import {
  auditAgentsOf,
  auditLocally,
  type AuditOutcome,
  outcomeOf,
  withTemporaryData,
} from "./local-audit.js";
import { openLocalBranch } from "./local-branch.js";

export interface AuditOptions extends CommonOptions, SandboxOptions {
  task: string;
  base?: string;
  repo?: string;
}

const MAX_OUTPUT_LENGTH = 200_000;

export const AUDIT_HEADINGS: Record<AuditOutcome, string> = {
  passed: "Audit passed",
  failed: "Audit failed",
  approval_needed: "Approval needed",
  base_broken: "The base fails in the same way, so the change cannot be judged",
};

/** Audits a local branch in a copy of the repository, and leaves the user's own as it is. */
export async function audit(terminal: TickingTerminal, options: AuditOptions, ref: string): Promise<void> {
  const task = await readTask(resolve(terminal.cwd, options.task));
  const config = await configFor(terminal, options, { local: true });
  const audited = await auditRef(terminal, config, { ...options, ref, task });
  const outcome = outcomeOf(audited);
  const passed = outcome === "passed";
  print(terminal, options, { outcome, ...audited.report, passed, ...gradeFields(audited.report) }, () =>
    markdownFor(terminal, terminal.stdout)(describeAudit(audited, null, MAX_OUTPUT_LENGTH)),
  );
  if (!passed) throw new CommandFailed(`${AUDIT_HEADINGS[outcome]}.`);
}

export function auditRef(
  terminal: TickingTerminal,
  loaded: Config,
  request: SandboxOptions & {
    ref: string;
    base?: string;
    repo?: string;
    task: IssueText;
    isAuthorsTask?: boolean;
  },
): Promise<Audited> {
  return withTemporaryData(async (dataDir, signal) => {
    const config = { ...loaded, dataDir };
    const { cwd, environment, stderr, ticker } = terminal;
    const log = createLog(config, "error", stderr);
    const branch = await ticker.track("copying the repository", () =>
      openLocalBranch(config, cwd, request, signal),
    );
    const sandbox = await sandboxOrConsent(config, request, createDialog(terminal, signal));
    const agents = auditAgentsOf(config, branch.settings);
    const needed = [...agents.auditors, ...agents.examiners];
    const tools = await createTools(new LiveConfig(config), sandbox, needed, { environment, log });
    const { ref: identifier, task, isAuthorsTask } = request;
    const job = { ...agents, branch, identifier, task, isAuthorsTask, log, ticker };
    return auditLocally(tools.depsFor(config), job);
  });
}

async function readTask(file: string): Promise<IssueText> {
  const text = (await readTextFile(file))?.replace(/\r\n?/g, "\n").trim();
  if (!text) throw new SetupError(`${file} is missing or empty. Write in it what the change is meant to do.`);
  const [first = "", ...rest] = text.split("\n");
  // A task that opens with a list has no title, so its first item stays in the description.
  if (/^(?:[-+*]|\d+[.)]) /.test(first)) return { title: "The task", description: text };
  return { title: first.replace(/^#+\s*/, "").trim(), description: rest.join("\n").trim() };
}

/** Markdown, as on an issue, so that CI can put it in a job's summary. */
export function describeAudit(audited: Audited, webUrl: string | null, limit: number): string {
  const { report } = audited;
  const outcome = outcomeOf(audited);
  return renderWithin(limit, (room) =>
    paragraphs(
      `## ${AUDIT_HEADINGS[outcome]}`,
      outcome === "approval_needed" && pendingHunks(report, room),
      verdictDetails(report, webUrl, room),
    ),
  );
}
