// Checks a passed change again on a newer base. No agent takes part.
import type { CheckResult } from "../dispatch/model/audit-report.js";
import { runChecks } from "./checks/index.js";
import { type AuditContext, createAuditContext } from "./context.js";
import type { AuditDeps } from "./deps.js";
import { AddedTests } from "./exam/added-tests.js";
import { examFailureSummary, examTimeLimit } from "./exam/exam.js";
import { placeFiles } from "./exam/placement.js";
import { type AddedTest, isSameTest } from "./exam/results.js";
import type { Subject } from "./subject.js";
import { readChange } from "./threads/reader.js";

export type MergedTreeResult =
  | { kind: "passed" }
  | { kind: "broken"; gaps: string[]; failed: CheckResult[] }
  | { kind: "base-red"; check: CheckResult }
  | { kind: "needs-setup-env" };

/** `subject.commit` is the merge of `passed` with `subject.base`. */
export async function checkMergedTree(
  deps: AuditDeps,
  subject: Subject,
  passed: string,
): Promise<MergedTreeResult> {
  const change = await readChange(subject.repo, subject.base, subject.commit);
  const context = await createAuditContext(deps, subject, change);
  const checked = await runChecks(context, deps.config.limits.retryDelay, { forProof: false });
  const { results: checks, head, gaps, brokenOnBase } = checked;
  if (gaps.length > 0)
    return { kind: "broken", gaps, failed: checks.filter(({ status }) => status === "failed") };
  if (checked.needsSetupEnv) return { kind: "needs-setup-env" };
  if (brokenOnBase) return { kind: "base-red", check: brokenOnBase };
  const runner = new AddedTests(context, { checks, head, longestRunMs: deps.config.limits.run });
  const gap = await examGap(deps, context, runner, passed);
  return gap === null ? { kind: "passed" } : { kind: "broken", gaps: [gap], failed: [] };
}

/** Only a test that passes on the audited commit counts. That commit is run only if some test does not pass now. */
async function examGap(
  deps: AuditDeps,
  context: AuditContext,
  runner: AddedTests,
  passed: string,
): Promise<string | null> {
  const { subject, change } = context;
  const exam = await subject.exam?.();
  const files = placeFiles(exam?.files ?? [], [
    ...(await change.paths("base")),
    ...(await change.paths("head")),
  ]);
  if (files.length === 0) return null;
  async function runOn(commit?: string): Promise<AddedTest[]> {
    const endsAt = Date.now() + examTimeLimit(deps);
    const { tests, complete } = await runner.run("head", { label: "the exam", files, endsAt, commit });
    if (!complete) throw new Error("The exam could not be run to its end.");
    return tests;
  }
  const holds = ({ status }: AddedTest): boolean => status === "passes" || status === "flaky";
  const now = await runOn();
  if (now.every(holds)) return null;
  const lost = (await runOn(passed)).filter(
    (test) => test.status === "passes" && !now.some((other) => isSameTest(test, other) && holds(other)),
  );
  return lost.length > 0 ? examFailureSummary(context, lost, files) : null;
}
