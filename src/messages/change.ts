import { shorten } from "../common/text.js";
import type { AuditReport } from "../dispatch/audit-report.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import { fitted, paragraphs } from "./layout.js";
import { plainSubject } from "./safe-text.js";
import { verdictDetails } from "./verdict.js";

const MAX_SUBJECT_LENGTH = 120;
const MAX_PULL_REQUEST_LENGTH = 65_000;

export function changeTitle({ issue }: Dispatch): string {
  return shorten(plainSubject(issue.title), MAX_SUBJECT_LENGTH) || "Untitled change";
}

export function commitMessage(dispatch: Dispatch): string {
  return `${changeTitle(dispatch)}\n\nIssue: ${dispatch.issue.identifier}\n`;
}

export function pullRequestText(dispatch: Dispatch, audit: AuditReport): { title: string; body: string } {
  const { issue, attempt, round, target } = dispatch;
  const report = round.attempts[attempt - 1]?.report.trim();
  const link = issue.tracker === "github" ? issue.identifier : `[${issue.identifier}](${issue.url})`;
  const body = fitted(MAX_PULL_REQUEST_LENGTH, (room) =>
    paragraphs(
      `Closes ${link}`,
      `## Audit passed: attempt ${attempt} of ${round.maxAttempts}`,
      verdictDetails(audit, target?.webUrl ?? null, room),
      report && paragraphs("## The worker's account", room.quote(report)),
    ),
  );
  return { title: changeTitle(dispatch), body };
}
