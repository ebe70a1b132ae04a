import { fence } from "../common/fence.js";
import { shortenStart } from "../common/text.js";
import type { CheckResult } from "../dispatch/audit-report.js";
import type { ChangedFile } from "./changes.js";

export interface Evidence {
  auditId: string;
  base: string;
  commit: string;
  files: ChangedFile[];
  checks: CheckResult[];
  /** A diff that is too large for the prompt is in a file. It is never cut. */
  diff: { text: string } | { file: string };
  /** Why the last verdict could not be read. */
  lastProblem: string | null;
}

const CHECK_OUTPUT_LENGTH = 2000;
const LISTED_FILES = 500;

/** What the service appends to the audit's template. */
export function evidenceSection(evidence: Evidence): string {
  const { base, commit, diff, lastProblem } = evidence;
  return [
    "# Evidence from the service",
    `The change is commit ${commit}, judged against the base ${base}. Agent instruction and settings files in the ` +
      "checkout are the base's, so any change to them shows only in the diff.",
    "## Checks",
    evidence.checks.map(describeCheck).join("\n\n") ||
      "This repository has no checks, so nothing has been run.",
    "## Changed files",
    describeFiles(evidence.files),
    "## Diff",
    "text" in diff ? fence(diff.text) : `The diff is too large to show here. Read all of it in ${diff.file}`,
    "# Your verdict",
    verdictFormat(evidence.auditId),
    ...(lastProblem === null ? [] : [`An earlier run of this audit gave no verdict. ${lastProblem}`]),
  ].join("\n\n");
}

function describeCheck({ name, status, summary, output }: CheckResult): string {
  if (status === "skipped") return `check:${name} did not run: ${summary}.`;
  const ending = output.trim() && ` Its output ended:\n${fence(shortenStart(output, CHECK_OUTPUT_LENGTH))}`;
  return `check:${name} ${status}.${ending}`;
}

function describeFiles(files: ChangedFile[]): string {
  const listed = files.slice(0, LISTED_FILES).map(({ status, path }) => `${status} ${JSON.stringify(path)}`);
  const rest = files.length - listed.length;
  return fence(listed.join("\n")) + (rest > 0 ? `\nThe diff has ${rest} more.` : "");
}

/** The outline is not JSON, so that an auditor who echoes it has not given a verdict. */
function verdictFormat(auditId: string): string {
  return `Your final message holds exactly one JSON object, in this outline:

{
  "auditId": "${auditId}",
  "pass": <true or false>,
  "criteria": [{ "criterion": <text>, "status": <"met", "unmet" or "unverifiable">, "evidence": [<citations>], "note": <text> }],
  "gaps": [<one text for each defect>]
}

- A citation is a path from the repository's root, path:line or path:from-to in this commit, a path that the change deletes, or check:NAME for a check that passed. Each one is looked up, so add nothing else to it.
- A pass needs at least one met criterion, a citation for each that is met, none unmet, and no gaps.
- A fail needs at least one gap.`;
}
