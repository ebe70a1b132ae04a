import { withFiles } from "../../git/objects/trees.js";
import type { AuditContext } from "../context.js";
import { lostTestsAreIntact } from "../threads/reader.js";
import { type CheckRun, statusesOf } from "./check-run.js";
import { isFailure, type TestCase } from "./test-case.js";
import type { Check } from "./trials.js";

/**
 * Some runners select tests by the diff. To learn which tests they rightly leave out, this runs the check on the base
 * with the same files touched and none of their content changed.
 */
export async function controlRun(
  { subject, change, harness, trials }: AuditContext,
  check: Check,
): Promise<CheckRun | undefined> {
  const files = change.files.filter(
    (file) => file.type === "file" && !file.opaque && !harness.files.includes(file),
  );
  const existing = files.filter(({ status }) => status !== "added");
  const touched: Record<string, string> = {};
  for (const { path } of existing.length > 0 ? existing : files) {
    touched[path] = `${(await change.read("base", path)) ?? ""}\n`;
  }
  const trial = await trials.ofTree(
    "the base, to see which tests it selects",
    await withFiles(subject.repo, subject.base, touched),
    [check],
  );
  return trial.runs.get(check.name);
}

/** The base's tests, without those that the runner had no reason to select for this change. */
export async function selectedOnBase(
  context: AuditContext,
  check: Check,
  head: CheckRun,
): Promise<TestCase[]> {
  const base = context.baseline.runs.get(check.name)?.tests ?? [];
  const present = statusesOf(head);
  const absent = base.filter(({ id, status }) => status !== "skipped" && !present.has(id));
  if (absent.length === 0 || !(await lostTestsAreIntact(context.change, absent))) return base;

  const control = await controlRun(context, check);
  const failedBefore = new Set(base.filter(isFailure).map(({ id }) => id));
  const sound = control?.tests?.every((test) => !isFailure(test) || failedBefore.has(test.id));
  if (!sound) return base;
  const selected = statusesOf(control);
  return base.filter(({ id }) => selected.has(id) || present.has(id));
}
