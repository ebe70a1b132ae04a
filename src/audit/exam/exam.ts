// Runs the exam, and turns its results into findings and counts.
import { z } from "zod";
import type { Finding } from "../../dispatch/model/audit-report.js";
import type { ExamResult, TestFile } from "../../dispatch/model/evidence.js";
import { counted } from "../../dispatch/model/grade.js";
import type { Side } from "../change/change.js";
import { cacheEntry } from "../checks/cache.js";
import type { AuditContext } from "../context.js";
import type { AuditDeps } from "../deps.js";
import type { Suspicion } from "../findings/suspicion.js";
import { type AddedTests, isFailing } from "./added-tests.js";
import { placeFiles } from "./placement.js";
import { type AddedTest, addedTestSchema, isSameTest, mentions, titleOf } from "./results.js";
import { createExamRedactor } from "./secrecy.js";

const MOST_FINDINGS = 10;
const MOST_TITLES = 5;
/** All the runs on one side share `limits.run`, or this if it is longer. */
const LEAST_TIME_MS = 10 * 60 * 1000;
/** Long enough for an auditor's retry, and short enough that an outage does not spoil later attempts. */
const INCOMPLETE_KEPT_MS = 10 * 60 * 1000;

/** A test's result on the change, with its result on the base. */
export interface ComparedTest extends AddedTest {
  onBase: AddedTest["status"];
}

/** Only the auditor may see `files`, `passing`, `failures` and `notApplied`. */
export interface ExamRun {
  /** As if no test were overruled. */
  result: ExamResult;
  files: TestFile[];
  passing: AddedTest[];
  /** The tests behind each `exam_failed` finding, in the findings' order. */
  failures: ComparedTest[][];
  notApplied: ComparedTest[];
  suspicions: Suspicion[];
  caveats: string[];
  /** Whether the auditor is shown any file. It is shown only those with tests that fail or do not apply. */
  isShown: boolean;
  /** Removes the exam's code, values and paths from a text that the worker or the public will read. */
  hide(this: void, text: string): string;
}

/** Undefined without an examiner. */
export async function runExam(
  deps: AuditDeps,
  context: AuditContext,
  runner: AddedTests,
): Promise<ExamRun | undefined> {
  const { subject, change } = context;
  const exam = await subject.exam?.();
  if (!exam) return undefined;
  const files = placeFiles(exam.files, [...(await change.paths("base")), ...(await change.paths("head"))]);

  async function runOn(side: Side): Promise<AddedTest[]> {
    const tree = side === "head" && (await subject.repo.line(["rev-parse", `${subject.commit}^{tree}`]));
    const inputs = [tree, files, subject.settings.checks];
    const schema = z.object({ tests: z.array(addedTestSchema), distrusted: z.array(z.string()) });
    const entry = cacheEntry(deps, subject, { kind: "exam-run:1", schema, inputs });
    const cached = await entry.get();
    for (const name of cached?.distrusted ?? []) runner.distrusted.add(name);
    if (cached) return cached.tests;
    const endsAt = Date.now() + examTimeLimit(deps);
    const { tests, complete } = await runner.run(side, { label: "the exam", files, endsAt });
    await entry.set({ tests, distrusted: [...runner.distrusted] }, complete ? undefined : INCOMPLETE_KEPT_MS);
    return tests;
  }

  const onChange = files.length > 0 ? await runOn("head") : [];
  const ran = onChange.some(({ status }) => status !== "not run");
  const { passed, failed, notApplied } = compareSides(ran ? await runOn("base") : [], onChange);
  const failures = [
    ...failed.slice(0, MOST_FINDINGS - 1).map((test) => [test]),
    failed.slice(MOST_FINDINGS - 1),
  ].filter((tests) => tests.length > 0);

  const isShown = failed.length + notApplied.length > 0;
  const hide = isShown ? createExamRedactor(files, await knownToWorker(context)) : (text: string) => text;
  const result = {
    examiner: exam.examiner,
    problem: ran ? null : (exam.problem ?? NOT_RUN),
    passed: passed.length,
    failOnBase: passed.filter(({ onBase }) => ["fails", "broken", "cannot load"].includes(onBase)).length,
    failed: failed.length,
    overruled: 0,
    notApplied: notApplied.length,
    brokenByChange: notApplied.filter(isBrokenByChange).length,
  };
  const suspicions = failures.map((tests) => suspicionOf(tests, files, hide));
  const caveats = ran ? examCaveats(notApplied, exam.files.length - files.length) : [];
  return { result, files, passing: passed, failures, notApplied, suspicions, caveats, isShown, hide };
}

export function examTimeLimit({ config }: AuditDeps): number {
  return Math.max(config.limits.run, LEAST_TIME_MS);
}

/** What a worker may be told about failing tests: no more than an audit's finding says. */
export async function examFailureSummary(
  context: AuditContext,
  tests: AddedTest[],
  files: TestFile[],
): Promise<string> {
  const { summary } = suspicionOf(tests, files, createExamRedactor(files, await knownToWorker(context)));
  return summary.replace(" more tests", " tests");
}

const NOT_RUN = "No check ran the examiner's files.";

function isBrokenByChange({ status, onBase }: ComparedTest): boolean {
  return status !== "flaky" && (onBase === "passes" || onBase === "fails");
}

/** A test that loads on neither side does not apply. Any other without a result might have failed the change. */
export function examCaveats(notApplied: ComparedTest[], unplacedFiles: number): string[] {
  const unknown = notApplied.filter(
    (test) => test.status !== "cannot load" && !isBrokenByChange(test),
  ).length;
  return [
    unknown > 0 && `The exam has no result for ${counted(unknown, "test")} that did not run or proved flaky.`,
    unplacedFiles > 0 && `${counted(unplacedFiles, "file")} of the exam could not be added to the checkout.`,
  ].filter((caveat) => caveat !== false);
}

export function compareSides(
  onBase: AddedTest[],
  onChange: AddedTest[],
): Record<"passed" | "failed" | "notApplied", ComparedTest[]> {
  const sorted: ReturnType<typeof compareSides> = { passed: [], failed: [], notApplied: [] };
  const wholeFile = (tests: AddedTest[], { path }: AddedTest): AddedTest | undefined =>
    tests.find((test) => test.path === path && test.id === "");

  for (const test of onChange) {
    const inFile = onBase.filter(({ path, id }) => path === test.path && id !== "");
    // Such a file is counted below, by the tests that the base shows it to have.
    if (test.id === "" && !isFailing(test) && inFile.length > 0) continue;
    const before = onBase.find((other) => isSameTest(test, other)) ?? wholeFile(onBase, test);
    const compared = { ...test, onBase: before?.status ?? statusOfFile(test.id === "" ? inFile : []) };
    // A test that stops at the same missing name on both sides may have guessed the name.
    const neverLoads =
      test.status === "broken" && before?.status === "broken" && before.message === test.message;
    if (test.status === "passes") sorted.passed.push(compared);
    else if (isFailing(test) && !neverLoads && before?.status !== "flaky") sorted.failed.push(compared);
    else if (isFailing(test))
      sorted.notApplied.push({ ...compared, status: neverLoads ? "cannot load" : "flaky" });
    else sorted.notApplied.push(compared);
  }
  for (const test of onBase) {
    if (test.id === "" || onChange.some((other) => isSameTest(test, other))) continue;
    const file = wholeFile(onChange, test);
    if (file && isFailing(file)) continue;
    const { status = "not run", message = "The report on the change lacks this test." } = file ?? {};
    sorted.notApplied.push({ ...test, status, message, onBase: test.status });
  }
  return sorted;
}

/** One status for all of a file's tests. */
export function statusOfFile(tests: AddedTest[]): "passes" | "fails" | "cannot load" | "not run" {
  const has = (...wanted: AddedTest["status"][]): boolean =>
    tests.some(({ status }) => wanted.includes(status));
  if (has("fails", "broken")) return "fails";
  if (has("cannot load")) return "cannot load";
  return has("passes") && !has("flaky") ? "passes" : "not run";
}

/** The summary is public. A title that was computed may hold a test's values, so only a literal one is given. */
function suspicionOf(tests: AddedTest[], files: TestFile[], hide: ExamRun["hide"]): Suspicion {
  const titles = tests.flatMap(
    ({ name }) =>
      [name, titleOf(name)].find((title) => files.some(({ content }) => mentions(content, title))) ?? [],
  );
  const listed = [...new Set(titles)].slice(0, MOST_TITLES).map((title) => `"${hide(title)}"`);
  const which =
    tests.length === 1 ? "A test of the exam fails" : `${tests.length} more tests of the exam fail`;
  const summary = `${which} on this change${listed.length > 0 ? `: ${listed.join(", ")}` : ""}.`;
  return { kind: "exam_failed", needsPerson: false, summary, places: [] };
}

async function knownToWorker({ subject, change }: AuditContext): Promise<string> {
  const { title, description, comments } = subject.brief;
  const changes = change.files.flatMap(({ path, hunks }) => [path, ...hunks.map(({ text }) => text)]);
  return [title, description, comments, ...changes].join("\n");
}

/** The `exam_failed` findings, each with its tests. */
export function examFindings(findings: Finding[], { failures }: ExamRun): [Finding, ComparedTest[]][] {
  return findings
    .filter(({ kind }) => kind === "exam_failed")
    .map((finding, index) => [finding, failures[index] ?? []]);
}

/** The exam's counts, given the auditor's answers. */
export function settleExam(exam: ExamRun, answered: Finding[]): ExamResult {
  const overruled = examFindings(answered, exam).flatMap(([{ justified }, tests]) =>
    justified ? tests : [],
  );
  return { ...exam.result, failed: exam.result.failed - overruled.length, overruled: overruled.length };
}
