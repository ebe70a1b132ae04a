import { shorten } from "../common/text.js";
import type { AuditReport } from "../dispatch/model/audit-report.js";
import type { Dispatch, Proposal } from "../dispatch/model/dispatch.js";
import { isSameOrigin } from "../git/remotes.js";
import { createRedactor } from "../secrets/redact.js";
import { verdictDetails } from "./comments/verdict.js";
import { paragraphs, renderWithin } from "./layout.js";
import { hasOwnTitle, ownText, type PullText } from "./pull-edits.js";
import { RELEASED_REPORT_HEADING } from "./released-pull.js";
import { plainSubject } from "./safe-text.js";
import { descriptionSection } from "./sections/description.js";

const MAX_SUBJECT_LENGTH = 120;
/** Leaves room for what people add. */
const MAX_PULL_REQUEST_LENGTH = 50_000;
const NOT_PASSED = "[Not passed] ";

/** A title goes into commits, which more people may read than the tracker, and which cannot be edited. */
const redact = createRedactor([]);

export function changeTitle({ issue, proposal }: Dispatch): string {
  const titles = [proposal?.title ?? "", issue.title].map((title) => plainSubject(redact(title)));
  return shorten(titles.find(Boolean) ?? "Untitled change", MAX_SUBJECT_LENGTH);
}

export function pullRequestText(dispatch: Dispatch, audit: AuditReport): PullText {
  const { attempt, round, target } = dispatch;
  const body = renderWithin(MAX_PULL_REQUEST_LENGTH, (room) =>
    paragraphs(
      `Closes ${linkTo(dispatch)}`,
      descriptionSection(descriptionOf(dispatch), room),
      `## Audit passed: attempt ${attempt} of ${round.maxAttempts}`,
      verdictDetails(audit, target?.webUrl ?? null, room),
    ),
  );
  return { title: changeTitle(dispatch), body };
}

/** For work that a person has published although it is stuck. */
export function unpassedPullRequestText(dispatch: Dispatch): PullText {
  const { detail, audit } = dispatch;
  const body = renderWithin(MAX_PULL_REQUEST_LENGTH, (room) =>
    paragraphs(
      `This work on ${linkTo(dispatch)} has **not passed its audit**. A person asked for it to be published as it is.`,
      descriptionSection(descriptionOf(dispatch), room),
      "## Not passed",
      room.quote(detail ?? ""),
      audit && audit.gaps.length > 0 && `### The last audit's gaps\n\n${room.list(audit.gaps)}`,
    ),
  );
  return { title: NOT_PASSED + changeTitle(dispatch), body };
}

/** Reads back the service's own title and description. Each is empty if the pull request has none. */
export function proposalIn(pull: PullText): Proposal {
  const own = ownText(pull.body);
  const isOwnTitle = hasOwnTitle(pull);
  if (isOwnTitle === undefined) {
    const [, report = ""] = own.split(RELEASED_REPORT_HEADING);
    return { title: "", description: report.replace(/^> ?/gm, "").trim() };
  }
  const [, described = ""] = /^([^]*)^## (?:Audit passed: attempt|Not passed$)/m.exec(own) ?? [];
  return {
    title: isOwnTitle ? pull.title.replace(NOT_PASSED, "") : "",
    description: described.replace(/^(?:Closes|This work on) .*/, "").trim(),
  };
}

/** Only the first report is about the whole change. Later ones say what a rework or a round did. */
function descriptionOf({ proposal, delivery, round }: Dispatch): string {
  return proposal?.description || (delivery ? "" : (round.attempts[0]?.report ?? ""));
}

/** A code host links the identifiers of its own issues, and closes an issue only if it is named that way. */
function linkTo({ issue: { identifier, url }, target }: Dispatch): string {
  return url === "" || (target?.webUrl && isSameOrigin(url, target.webUrl))
    ? identifier
    : `[${identifier}](${url})`;
}
