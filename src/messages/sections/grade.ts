// The grade and its evidence as plain text, for comments, statuses, pings, the command line and the dashboard.
import { shorten } from "../../common/text.js";
import type { AuditReport } from "../../dispatch/model/audit-report.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { ExamResult, KnockOuts, ProbeResult, Unproven } from "../../dispatch/model/evidence.js";
import { counted, currentPass, type Grade, gradeOf } from "../../dispatch/model/grade.js";

const LONGEST_REASON = 160;

/** The grade as the API and `audit --json` give it. `pass` is null if `report` is about older work. */
export function gradeFields(
  report: AuditReport | null,
  pass = report,
): { grade: Grade | null; unproven: Pick<Unproven, "path" | "from" | "to">[] } {
  const unproven = report ? placesToRead(report).map(({ path, from, to }) => ({ path, from, to })) : [];
  return { grade: (pass && gradeOf(pass)?.grade) ?? null, unproven };
}

/** The unproven parts, with neighbours of one kind merged. Those that are known to be unnoticed come first. */
export function placesToRead({ knockOuts }: AuditReport): Unproven[] {
  const all = knockOuts?.unproven ?? [];
  return ["unnoticed", "untried"].flatMap((kind) => merged(all.filter(({ why }) => why === kind)));
}

/** Merges ranges that touch or overlap. A removal marks a spot between lines, so it merges only with its like. */
function merged(places: Unproven[]): Unproven[] {
  const byFile = new Map(places.map(({ path }): [string, Unproven[]] => [path, []]));
  for (const place of places.toSorted((a, b) => a.from - b.from)) {
    const ranges = byFile.get(place.path) ?? [];
    const last = ranges.findLast(({ removal }) => removal === place.removal);
    if (last && place.from <= last.to + (place.removal ? 0 : 1)) last.to = Math.max(last.to, place.to);
    else ranges.push({ ...place });
  }
  return [...byFile.values()].flat();
}

/** Such as "6 of 140 changed lines and 1 removal". Empty if the report lists nothing to read. */
export function amountToRead({ knockOuts, size }: AuditReport): string {
  const places = merged(knockOuts?.unproven ?? []);
  const removals = places.filter(({ removal }) => removal).length;
  const lines = places.reduce((sum, { from, to, removal }) => sum + (removal ? 0 : to - from + 1), 0);
  const changed = size ? size.added + size.removed : 0;
  // A part may span unchanged lines, so it can be longer than the whole change.
  const share = lines <= changed ? `${lines} of ${counted(changed, "changed line")}` : counted(lines, "line");
  return [lines > 0 && share, removals > 0 && counted(removals, "removal")].filter(Boolean).join(" and ");
}

/** Such as "Judged: read 6 of 140 changed lines." */
export function gradeHeadline(report: AuditReport, grade: Grade): string {
  if (grade === "proven") return "Proven.";
  const amount = amountToRead(report);
  if (amount) return `Judged: read ${amount}.`;
  return report.knockOuts?.parts
    ? "Judged, though a test notices every part."
    : "Judged: read the whole change.";
}

/** The grade and its first reason, on one line. Empty unless the report is a pass. */
export function gradeSummary(report: AuditReport | null): string {
  const grading = report && gradeOf(report);
  if (!grading) return "";
  const [reason = "A test notices each part of its source, and it passes an independent exam."] =
    grading.missing;
  return `${gradeHeadline(report, grading.grade)} ${shorten(reason.replace(/\s+/g, " "), LONGEST_REASON)}`;
}

/** Adds the grade of the dispatch's current pass, if it has one, to a sentence. */
export function withGrade(sentence: string, dispatch: Dispatch): string {
  return `${sentence} ${gradeSummary(currentPass(dispatch))}`.trimEnd();
}

export function sizeSentence({ size }: AuditReport): string {
  return size ? `The change is +${size.added} −${size.removed} in ${counted(size.files, "file")}.` : "";
}

/** Such as `src/cart.js:3-8`, and why a person should read it. */
export function describePlace(place: Unproven, { deleted }: AuditReport): { label: string; why: string } {
  const { path, from, to, removal } = place;
  const why = place.why === "unnoticed" ? "no test fails when this is undone" : "not tried";
  if (deleted?.includes(path)) return { label: path, why: `deleted file, ${why}` };
  const label = `${path}:${from}${to > from ? `-${to}` : ""}`;
  return { label, why: removal ? `removed code, ${why}` : why };
}

export function knockOutsSentence(knockOuts: KnockOuts): string {
  const { noticedByExam } = knockOuts;
  if (!noticedByExam) return noticedSentence(knockOuts);
  return `${noticedSentence(knockOuts)} For ${counted(noticedByExam, "part")}, that test is the exam's, which is not part of the change.`;
}

function noticedSentence({ parts, noticed, unproven }: KnockOuts): string {
  if (parts === 0) return "The change has no source code to undo.";
  if (noticed === parts)
    return `A test fails when ${parts === 1 ? "the change's one part" : `any one of the change's ${parts} parts`} is undone.`;
  const untried = unproven.filter(({ why }) => why === "untried").length;
  if (untried === parts) return "No part of the change was tried.";
  const rest = untried > 0 ? ` ${counted(untried, "part was", "parts were")} not tried.` : "";
  if (noticed === 0) return `No part of the change made a test fail when undone.${rest}`;
  return `Of the change's ${counted(parts, "part")}, ${counted(noticed, "makes", "make")} a test fail when undone.${rest}`;
}

export function examSentences(exam: ExamResult): string {
  const { problem, passed, failOnBase, failed, overruled, notApplied, brokenByChange } = exam;
  if (problem !== null) return problem;
  return [
    `The change passes ${passed > 0 ? counted(passed, "test") : "no test"} of an exam that was written without seeing it.`,
    passed > 1 && `The base fails ${failOnBase} of them.`,
    passed === 1 && (failOnBase > 0 ? "The base fails it." : "The base does not fail it."),
    failed > 0 && `The change fails ${counted(failed, "exam test")}.`,
    overruled > 0 && `The change fails ${counted(overruled, "exam test")} that the auditor found wrong.`,
    notApplied > 0 && `${counted(notApplied, "exam test")} could not load on the change, or did not run.`,
    brokenByChange > 0 && `Of those, ${counted(brokenByChange, "loads", "load")} on the base.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function probeOutcome({ base, change }: ProbeResult): string {
  return `${base} on the base, ${change} on the change`;
}
