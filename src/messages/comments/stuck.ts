import { holdsWork } from "../../dispatch/model/audit-report.js";
import type { Dispatch, Failure } from "../../dispatch/model/dispatch.js";
import { unreportedChecksOf } from "../../dispatch/model/failing-checks.js";
import { nextStep } from "../advice.js";
import { attemptOf, commitLink, folded, paragraphs, type Room, toDispatcher } from "../layout.js";
import { codeBlock } from "../safe-text.js";
import { closingLine } from "../sections/closing-report.js";
import { refusedHostsSection } from "../sections/refused-hosts.js";
import { costLine } from "../sections/spend.js";
import { failingCiSection } from "./failing-ci.js";
import { verdictDetails } from "./verdict.js";

export function stuckComment(dispatch: Dispatch, failures: Failure[], room: Room): string {
  const { reason, detail, round, checkpoint } = dispatch;
  const cause =
    reason === "blocked" ? `the worker says that it is blocked:\n\n${room.quote(detail ?? "")}` : null;
  const runs = failures.map((run, index) => `**Run ${index + 1}**: ${room.inline(run.detail, 500)}`);
  const tried = [...attemptLines(dispatch, room), ...runs];
  const output = failures.at(-1)?.output.trim();
  const patch = failures.at(-1)?.patch;
  const wrong = stillWrong(dispatch, room);
  return paragraphs(
    `## Stuck: ${attemptOf(dispatch)}`,
    toDispatcher(round, `this needs you${cause ? `: ${cause}` : `. ${room.inline(detail ?? "")}`}`),
    wrong && `### What is still wrong\n\n${wrong}`,
    failingCiSection(unreportedChecksOf(dispatch.delivery), room),
    tried.length > 0 && `### What was tried\n\n${room.rows(tried, (line) => `- ${line}`)}`,
    refusedHostsSection(round.refusedHosts),
    closingLine(dispatch, room),
    costLine(dispatch),
    output && folded("The end of the last output", room.output(output)),
    patch && `### The patch\n\n${room.diff(patch)}`,
    checkpoint?.rejected &&
      "The work is kept on the node that did it, and a worker on that node will continue from it.",
    holdsWork(checkpoint) &&
      paragraphs(
        "### How to fetch the work",
        "In a clone of the repository:",
        codeBlock(`git fetch origin ${checkpoint.ref}\ngit switch --detach FETCH_HEAD`, "sh"),
        "Or comment `/countersign publish`, for a draft pull request of it.",
      ),
    reason && `### What to do next\n\n${nextStep(reason)}`,
  );
}

function stillWrong({ reason, audit, target }: Dispatch, room: Room): string | null {
  if (!audit || audit.passed) return null;
  // The last attempt gets no `Audit failed` comment, so its whole verdict goes here.
  return reason === "attempts_exhausted" || reason === "no_progress"
    ? verdictDetails(audit, target?.webUrl ?? null, room)
    : room.list(audit.gaps);
}

function attemptLines({ round, target }: Dispatch, room: Room): string[] {
  return round.attempts.map(({ report, commit, gaps, lost }, index) => {
    const [gap] = gaps;
    const found = gaps.length > 1 ? `found ${gaps.length} gaps. The first` : "found";
    const verdict =
      gap === undefined ? "It passed the audit." : `The audit ${found}: ${room.inline(gap, 300)}`;
    if (lost && commit === null) return `**Attempt ${index + 1}**: See the earlier comments.`;
    const noReport = lost ? "Its report is in an earlier comment." : "The worker gave no report.";
    const summary = report.trim() ? `“${room.inline(report, 300)}”` : noReport;
    if (commit === null) return `**Attempt ${index + 1}**: ${summary} It has no verdict.`;
    return `**Attempt ${index + 1}**, ${commitLink(target, commit)}: ${summary} ${verdict}`;
  });
}
