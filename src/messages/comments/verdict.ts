import { shorten } from "../../common/text.js";
import { formatDuration } from "../../common/units.js";
import {
  type AuditReport,
  type CheckResult,
  type Finding,
  pendingFindings,
  type Proof,
} from "../../dispatch/model/audit-report.js";
import { parseCitation } from "../../dispatch/model/citation.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { gradeOf } from "../../dispatch/model/grade.js";
import { nextStep } from "../advice.js";
import { attemptOf, commitLink, fileUrl, folded, paragraphs, type Room, toDispatcher } from "../layout.js";
import { codeSpan } from "../safe-text.js";
import { closingLine } from "../sections/closing-report.js";
import { examSentences, knockOutsSentence, probeOutcome } from "../sections/grade.js";
import { checkStatusOf, proofLines, testCounts } from "../sections/proof.js";
import { costLine } from "../sections/spend.js";
import { caveatsBeyondLead, verdictLead } from "../sections/verdict-lead.js";

const CRITERION_MARKS = { met: "✅ met", unmet: "❌ unmet", unverifiable: "👀 unverified" };
const CHECK_MARKS = { passed: "✅", partial: "⚠️", failed: "❌", skipped: "➖" };
const PROOF_MARKS = { strong: "✅", weak: "☑️", none: "➖" };
const APPROVALS = {
  pending: "Needs approval.",
  given: "Approved by a person.",
  waived: "Review this closely.",
};
const SHOWN_CITATIONS = 5;
const SHOWN_TESTS = 3;

export function verdictComment(dispatch: Dispatch, room: Room): string {
  const report = dispatch.audit;
  if (!report) throw new Error(`Dispatch ${dispatch.id} has no verdict to post.`);
  return paragraphs(
    `## Audit ${report.passed ? "passed" : "failed"}: ${attemptOf(dispatch)}`,
    verdictDetails(report, dispatch.target?.webUrl ?? null, room),
    report.passed && closingLine(dispatch, room),
    costLine(dispatch),
    !report.passed &&
      (dispatch.pullAudit ? nextStep("audit_failed") : "The worker is trying again with these gaps."),
  );
}

export function approvalComment(dispatch: Dispatch, room: Room): string {
  const report = dispatch.audit;
  if (!report) throw new Error(`Dispatch ${dispatch.id} has nothing to approve.`);
  const { length } = pendingFindings(report);
  const covered = length === 1 ? "this finding" : `all ${length} of these findings`;
  return paragraphs(
    `## Approval needed: ${attemptOf(dispatch)}`,
    toDispatcher(
      dispatch.round,
      report.passed
        ? "the work passed its audit, and the auditor finds the following justified. A person must still approve it."
        : "the work has not been audited yet. Its checks can run only if a person allows the following.",
    ),
    pendingHunks(report, room),
    `${nextStep("approval_needed", dispatch)} An approval covers ${report.passed ? `the lines of ${covered}, and no others` : "this whole commit"}. See the commit for any lines that did not fit here.`,
    "### The audit",
    verdictDetails(report, dispatch.target?.webUrl ?? null, room),
    costLine(dispatch),
  );
}

export function pendingHunks(report: AuditReport, room: Room): string {
  const show = ({ id, summary, note, hunks }: Finding): string =>
    `${paragraphs(`**${id}** ${room.inline(summary)}`, note && `The auditor says: ${room.inline(note, 400)}`, room.diff(hunks))}\n`;
  return room.rows(pendingFindings(report), show).trimEnd();
}

/** The body of a verdict, for the comments and the pull request that carry one. Only what needs no action is folded. */
export function verdictDetails(report: AuditReport, webUrl: string | null, room: Room): string {
  const { passed, gaps, criteria, checks, findings, auditors, notes } = report;
  const judge =
    auditors.length > 0 ? `audited by ${auditors.map(codeSpan).join(" and ")}` : "decided without a model";
  const unverified = criteria
    .filter(({ status }) => status === "unverifiable")
    .map(({ criterion }) => criterion);
  const evidence = evidenceOf(report, webUrl, room);
  return paragraphs(
    passed && verdictLead(report, webUrl, room),
    `Commit ${commitLink({ webUrl }, report.commit)} on base ${commitLink({ webUrl }, report.base)}, ${judge}.`,
    notes && room.inline(notes.join(" ")),
    gaps.length > 0 && `**Gaps**\n\n${room.list(gaps)}`,
    findingList("Findings", findings.filter(needsAttention), room),
    unverified.length > 0 && `**For a person to check**\n\n${room.list(unverified)}`,
    evidence && folded("The evidence", evidence),
    failedOutputs(checks, room),
  );
}

function evidenceOf(report: AuditReport, webUrl: string | null, room: Room): string {
  const { criteria, checks, proof, knockOuts, exam, probes = [], findings, runNotes = [] } = report;
  const caveats = caveatsBeyondLead(report);
  // A proven pass opens with the results of its knock-outs and its exam.
  const isProven = gradeOf(report)?.grade === "proven";
  const probeRows = room.rows(
    probes,
    (probe) => `- ${codeSpan(shorten(probe.path, 200))}: ${probeOutcome(probe)}`,
  );
  return paragraphs(
    criteria.length > 0 && criteriaTable(report, webUrl, room),
    checks.length > 0 && `**Checks**\n\n${room.rows(checks, (check) => checkLine(check, room))}`,
    proof && `**Proof**\n\n${proofList(proof, room)}`,
    knockOuts && !isProven && `**Knock-outs**\n\n- ${knockOutsSentence(knockOuts)}`,
    exam &&
      (isProven
        ? `The exam was written by ${codeSpan(exam.examiner)}.`
        : `**Exam** by ${codeSpan(exam.examiner)}\n\n${room.list([examSentences(exam)])}`),
    probeRows && `**The auditor's probes**\n\n${probeRows}`,
    findingList("Findings that are gaps", findings.filter(isGap), room),
    findingList(
      "Findings that need no action",
      findings.filter((finding) => !isGap(finding) && !needsAttention(finding)),
      room,
    ),
    runNotes.length > 0 && `**How the tests ran**\n\n${room.list(runNotes)}`,
    caveats.length > 0 && `**Limits of this audit**\n\n${room.list(caveats)}`,
  );
}

/** The auditor upheld the finding, so the list of gaps has it already. */
function isGap({ justified }: Finding): boolean {
  return justified === false;
}

/** An exam test that fails stays in view even if the auditor overruled it, as that is one model's word against another's. */
function needsAttention(finding: Finding): boolean {
  const { kind, needsPerson, justified } = finding;
  return !isGap(finding) && (needsPerson || justified === null || kind === "exam_failed");
}

function findingList(title: string, findings: Finding[], room: Room): string | false {
  return (
    findings.length > 0 && `**${title}**\n\n${room.rows(findings, (finding) => findingLine(finding, room))}`
  );
}

function failedOutputs(checks: CheckResult[], room: Room): string {
  const failed = checks.filter(({ status, output }) => status === "failed" && output.trim() !== "");
  const show = ({ name, output }: CheckResult): string =>
    `${folded(`The end of the output of ${name}`, room.output(output))}\n`;
  return room.rows(failed, show).trimEnd();
}

function criteriaTable({ criteria, commit }: AuditReport, webUrl: string | null, room: Room): string {
  const rows = room.rows(criteria, ({ criterion, status, evidence, note }) => {
    const citations = evidence.slice(0, SHOWN_CITATIONS).map((text) => citationLink(text, webUrl, commit));
    const grounds = [citations.join(", "), note && room.inline(note, 400)].filter(Boolean).join(" — ");
    return `| ${room.inline(criterion, 400)} | ${CRITERION_MARKS[status]} | ${grounds} |`;
  });
  return `| Criterion | Result | Evidence |\n| --- | --- | --- |\n${rows}`;
}

function citationLink(text: string, webUrl: string | null, commit: string): string {
  const label = codeSpan(shorten(text, 200));
  const citation = parseCitation(text);
  const segments = citation.kind === "file" ? citation.path.split("/") : [];
  if (!webUrl || citation.kind !== "file" || text.length > 200 || segments.includes("..")) return label;
  return `[${label}](${fileUrl(webUrl, commit, citation.path, citation.lines)})`;
}

function checkLine(check: CheckResult, room: Room): string {
  const { name, summary, durationMs, tests } = check;
  const status = checkStatusOf(check);
  const outcome = {
    passed: `passed in ${formatDuration(durationMs)}`,
    partial: `gave only a partial result, in ${formatDuration(durationMs)}`,
    failed: room.inline(summary),
    skipped: `did not run: ${room.inline(summary)}`,
  };
  return [
    `- ${CHECK_MARKS[status]} ${codeSpan(name)} ${outcome[status]}${tests ? ` (${testCounts(tests)})` : ""}`,
    tests?.setAside.length &&
      `  - Set aside, because they fail on the base too: ${testNames(tests.setAside)}`,
    tests?.flaky.length && `  - Flaky, and passed on a rerun: ${testNames(tests.flaky)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function proofList(proof: Proof, room: Room): string {
  return room.rows(proofLines(proof), ({ strength, text, tests }) =>
    `- ${PROOF_MARKS[strength]} ${strength === "strong" ? `**${text}**` : text} ${testNames(tests)}`.trimEnd(),
  );
}

function testNames(ids: string[]): string {
  const rest = ids.length - SHOWN_TESTS;
  const shown = ids.slice(0, SHOWN_TESTS).map((id) => codeSpan(shorten(id, 150)));
  return shown.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function findingLine({ id, summary, approval, justified, note }: Finding, room: Room): string {
  const mark = justified === false ? "❌" : approval === "pending" || approval === "waived" ? "⚠️" : "🔎";
  const answer =
    justified === null
      ? ""
      : `${justified ? "Justified" : "Not justified"}${note ? `: ${room.inline(note, 400)}` : "."}`;
  const line = [
    `- ${mark} **${id}**`,
    approval && justified !== false && `**${APPROVALS[approval]}**`,
    room.inline(summary, 600),
  ];
  return line.filter(Boolean).join(" ") + (answer && `\n  - ${answer}`);
}
