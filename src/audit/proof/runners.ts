import { posix } from "node:path";
import picomatch from "picomatch";
import { runIn } from "../checks/index.js";
import { selectedOnBase } from "../checks/selection.js";
import type { Check, Trial } from "../checks/trials.js";
import type { AuditContext } from "../context.js";
import type { TestCheck } from "../tests/index.js";

/** The checks that may run tests, with what their reports said. */
export async function runnersOf(
  context: AuditContext,
  head: Trial,
  oldTests: Trial | null,
): Promise<TestCheck[]> {
  const { trials, testChecks, baseline } = context;
  const runners: TestCheck[] = [];
  for (const check of trials.checks) {
    const reaches = (path: string): boolean => isWithin(check, path);
    if (check.junit) {
      const run = runIn(head, check.name);
      const base = await selectedOnBase(context, check, run);
      const baseTestsOnChange = oldTests?.runs.get(check.name)?.tests ?? null;
      const all = baseline.runs.get(check.name)?.tests ?? [];
      runners.push({
        runs: { check: check.name, base, head: run.tests ?? [], baseTestsOnChange },
        reaches,
        selective: base.length < all.length || run.tests?.length === 0,
      });
    } else if (testChecks.includes(check) || check.proof === false) {
      runners.push({ runs: null, reaches, selective: false });
    }
  }
  return runners;
}

function isWithin({ cwd, paths }: Check, path: string): boolean {
  if (posix.relative(cwd, path).startsWith("../")) return false;
  return !paths || picomatch.isMatch(path, paths, { dot: true });
}
