// The rule that grades a pass. The dashboard bundles this file, so it imports only types.
import type { AuditReport, CheckResult } from "./audit-report.js";
import type { Dispatch } from "./dispatch.js";
import type { ExamResult, KnockOuts } from "./evidence.js";

export const GRADES = ["proven", "judged"] as const;
export type Grade = (typeof GRADES)[number];

export interface Grading {
  grade: Grade;
  /** A sentence for each thing that keeps the pass from `proven`. Some quote the change or an agent. */
  missing: string[];
}

export const NO_SANDBOX = "The sandbox was off, so a hostile worker could have tampered with this audit.";
export const NO_CHECK = "No check applies to this change, so nothing was run.";

/** Null unless the report is a pass that waits for no approval. Evidence that a report lacks counts as missing. */
export function gradeOf(report: AuditReport): Grading | null {
  const { passed, checks, criteria, findings, exam, knockOuts, caveats, sandboxed } = report;
  if (!passed || findings.some(({ approval }) => approval === "pending")) return null;
  const unverified = countUnverified(report);
  const forPerson = findings.filter(({ needsPerson }) => needsPerson).length;
  const sentences = [
    criteria.length === 0 && "The auditor named no criterion.",
    unverified > 0 && `The auditor could not verify ${counted(unverified, "criterion", "criteria")}.`,
    forPerson > 0 && `${counted(forPerson, "finding")} needed a person.`,
    ...missingFromChecks(report),
    ...partialCaveats(checks),
    ...missingFromExam(exam),
    sandboxed === false && NO_SANDBOX,
    sandboxed === undefined && "This audit did not record whether it ran in a sandbox.",
    ...findings.map(({ kind, needsPerson, summary }) => kind === "not_read" && !needsPerson && summary),
    ...caveats,
    missingFromKnockOuts(knockOuts),
  ];
  const missing = [...new Set(sentences.filter((sentence) => sentence !== false))];
  return { grade: missing.length === 0 ? "proven" : "judged", missing };
}

/**
 * The audit whose pass describes the dispatch's work as it stands. A later round, a person's push and a lost base each
 * leave `audit` about older work, and a dispatch that was rebuilt from a memo or archived has no pass on record.
 */
export function currentPass({
  audit,
  state,
  run,
  failedAt,
  delivery,
  pullAudit,
}: Dispatch): AuditReport | null {
  if (!audit?.passed) return null;
  if (pullAudit) return state === "done" ? audit : null;
  const delivering =
    run?.stage === "deliver" || (state === "stuck" && failedAt === "deliver" && !delivery?.unpassed);
  const delivered = state === "done" && !delivery?.baseLost && delivery?.heads.at(-1) === audit.commit;
  return delivering || delivered ? audit : null;
}

export function countUnverified({ criteria }: AuditReport): number {
  return criteria.filter(({ status }) => status !== "met").length;
}

/** A sentence for each check that passed although tests were set aside, or all were skipped. */
export function partialCaveats(checks: CheckResult[]): string[] {
  return checks.flatMap(({ name, status, tests }) => {
    if (status !== "passed" || !tests) return [];
    if (tests.setAside.length > 0)
      return [`\`${name}\` shows nothing about the code behind the tests that were set aside.`];
    return tests.passed === 0 && tests.skipped > 0
      ? [`\`${name}\` skipped every one of its tests, so it shows nothing.`]
      : [];
  });
}

/** A check that its `paths` skip does not apply to the change, so it is not missing. */
function missingFromChecks({ checks, findings }: AuditReport): (string | false)[] {
  const found = (kind: string): boolean => findings.some((finding) => finding.kind === kind);
  return [
    checks.every(({ status }) => status === "skipped") && NO_CHECK,
    checks.some(({ status }) => status === "failed") && "A check failed.",
    (checks.some(({ tests }) => tests?.flaky.length) || found("flaky_check")) &&
      "A test or a check failed, and passed only on a rerun.",
    found("check_not_tried") && "It is not known whether every check can still fail.",
  ];
}

function missingFromExam(exam: ExamResult | undefined): (string | false)[] {
  if (!exam) return ["There was no exam."];
  const { problem, failOnBase, failed, overruled, brokenByChange } = exam;
  return [
    problem !== null && `The exam gave no result. ${problem}`,
    problem === null && failOnBase === 0 && "No test of the exam fails on the base and passes on the change.",
    failed > 0 && `The change fails ${counted(failed, "test")} of the exam.`,
    // Otherwise a lenient auditor could turn a half-done fix into a proven one.
    overruled > 0 && "Only the auditor's word says that the exam's failing tests are wrong.",
    brokenByChange > 0 && `The change keeps ${counted(brokenByChange, "test")} of the exam from running.`,
  ];
}

function missingFromKnockOuts(knockOuts: KnockOuts | undefined): string | false {
  if (!knockOuts || knockOuts.parts === 0)
    return "No part of the change was undone to see if a test notices.";
  const { parts, noticed, unproven } = knockOuts;
  const rest = Math.max(parts - noticed, unproven.length);
  const share = parts === 1 ? "the change's one part" : `${rest} of the change's ${parts} parts`;
  return rest > 0 && `No test was shown to notice ${share}.`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
