import { shorten } from "../common/text.js";
import type { AuditReport } from "../dispatch/model/audit-report.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { createRedactor } from "../secrets/redact.js";
import { verdictDetails } from "./comments/verdict.js";
import { paragraphs, renderWithin } from "./layout.js";
import { plainSubject } from "./safe-text.js";

const MAX_SUBJECT_LENGTH = 120;
const MAX_PULL_REQUEST_LENGTH = 65_000;

/** A title goes into commits, which more people may read than the tracker, and which cannot be edited. */
const redact = createRedactor([]);

export function changeTitle({ issue }: Dispatch): string {
  return shorten(plainSubject(redact(issue.title)), MAX_SUBJECT_LENGTH) || "Untitled change";
}

export function commitMessage(dispatch: Dispatch): string {
  return `${changeTitle(dispatch)}\n\nIssue: ${dispatch.issue.identifier}\n`;
}

export function pullRequestText(dispatch: Dispatch, audit: AuditReport): { title: string; body: string } {
  const { issue, attempt, round, target } = dispatch;
  const report = round.attempts[attempt - 1]?.report.trim();
  const body = renderWithin(MAX_PULL_REQUEST_LENGTH, (room) =>
    paragraphs(
      `Closes ${linkTo(issue)}`,
      `## Audit passed: attempt ${attempt} of ${round.maxAttempts}`,
      verdictDetails(audit, target?.webUrl ?? null, room),
      report && paragraphs("## The worker's account", room.quote(report)),
    ),
  );
  return { title: changeTitle(dispatch), body };
}

/** For work that a person has published although it is stuck. */
export function unpassedPullRequestText(dispatch: Dispatch): { title: string; body: string } {
  const { issue, detail, audit } = dispatch;
  const body = renderWithin(MAX_PULL_REQUEST_LENGTH, (room) =>
    paragraphs(
      "## Not passed",
      `This work on ${linkTo(issue)} has **not passed its audit**. A person asked for it to be published as it is.`,
      room.quote(detail ?? ""),
      audit && audit.gaps.length > 0 && `### The last audit's gaps\n\n${room.list(audit.gaps)}`,
    ),
  );
  return { title: `[Not passed] ${changeTitle(dispatch)}`, body };
}

function linkTo({ tracker, identifier, url }: Dispatch["issue"]): string {
  return tracker === "github" || url === "" ? identifier : `[${identifier}](${url})`;
}
