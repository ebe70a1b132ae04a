import { withFiles, withPathsFrom } from "../../git/objects/trees.js";
import type { ChangedFile } from "../change/change.js";
import { roleOf } from "../change/roles.js";
import { type CheckRun, failuresOf, isGreen, statusesOf } from "../checks/check-run.js";
import { type FilesByCheck, runTestFiles } from "../checks/focus.js";
import { runIn } from "../checks/index.js";
import { sharedFailures } from "../checks/same-failure.js";
import type { Trial } from "../checks/trials.js";
import type { AuditContext } from "../context.js";
import { quotedList, type Suspicion } from "../findings/suspicion.js";
import { withSourceWhereItWas } from "./moved-source.js";

/** One check in the four runs that tell a changed expectation from a changed harness. */
interface OldTestRuns {
  name: string;
  base: CheckRun | undefined;
  head: CheckRun;
  /** The base's tests and harness on the changed code. */
  oldTests: CheckRun | undefined;
  /** The changed tests and code under the base's harness. */
  oldHarness: CheckRun | undefined;
}

/** Runs the base's tests and harness on the changed code. `trial` is null where that would repeat the checks. */
export async function tryOldTests(
  context: AuditContext,
  head: Trial,
  focus: FilesByCheck,
): Promise<{ trial: Trial | null; suspicions: Suspicion[] }> {
  const { subject, harness, trials, baseline, testChecks, testFiles } = context;
  const altered = testFiles.filter(({ status, path }) => status !== "added" || roleOf(path) === "fixture");
  if (altered.length === 0 && harness.files.length === 0) return { trial: null, suspicions: [] };
  await baseline.ensureRuns(testChecks);

  const rewritten = testFiles.filter(({ status }) => status !== "added");
  const underOldHarness = await withFiles(subject.repo, subject.commit, harness.restore);
  // Where tests had to be rewritten too, the move breaks callers, and the auditor should see that.
  const mayFollowMove = harness.files.length > 0 && rewritten.length === 0;
  const restored = mayFollowMove ? await withSourceWhereItWas(context, underOldHarness) : underOldHarness;
  const failsAnew = (run: CheckRun, name: string): boolean =>
    failuresOf(run).length > sharedFailures(run, baseline.runs.get(name)).length;
  const oldHarness =
    harness.files.length > 0
      ? await trials.ofTree("the new code with the old test settings", restored, testChecks, failsAnew)
      : null;
  const paths = testFiles.map(({ path }) => path);
  const oldTests =
    oldHarness && paths.length === 0
      ? oldHarness
      : await runOldTests(
          context,
          head,
          await withPathsFrom(subject.repo, restored, subject.base, paths),
          focus,
        );

  const suspicions = testChecks.flatMap(({ name }) => {
    const runs: OldTestRuns = {
      name,
      base: baseline.runs.get(name),
      head: runIn(head, name),
      oldTests: oldTests.runs.get(name),
      oldHarness: oldHarness?.runs.get(name),
    };
    const harnessOnly = oldHarness ? dependenceOnHarness(runs, harness.files, rewritten.length > 0) : [];
    return harnessOnly.some(({ needsPerson }) => needsPerson)
      ? harnessOnly
      : [...breakage(runs, [...altered, ...harness.files]), ...harnessOnly];
  });
  return { trial: oldTests, suspicions };
}

/** The files that a focused run leaves out are the same as in `head`, so their results are taken from there. */
async function runOldTests(
  context: AuditContext,
  head: Trial,
  tree: string,
  focus: FilesByCheck,
): Promise<Trial> {
  const { baseline, testChecks } = context;
  const completed = (run: CheckRun, name: string): CheckRun => {
    const [before, own] = [statusesOf(baseline.runs.get(name)), statusesOf(run)];
    const rest = runIn(head, name).tests?.filter(({ id }) => before.has(id) && !own.has(id)) ?? [];
    return { ...run, tests: run.tests && [...run.tests, ...rest] };
  };
  // A file that cannot load does not list its tests, which `head` would then wrongly supply.
  const accountsForAll = (run: CheckRun, name: string): boolean => {
    const known = statusesOf(completed(run, name));
    const before = [...statusesOf(baseline.runs.get(name)).keys()];
    return !run.tests?.some(({ status }) => status === "broken") && before.every((id) => known.has(id));
  };
  const label = "the new code with the old tests";
  const trial = await runTestFiles(context, { label, tree }, testChecks, focus, accountsForAll);
  for (const { name } of trial.brokenSetup ? [] : testChecks) {
    const run = trial.runs.get(name);
    if (!run) trial.runs.set(name, runIn(head, name));
    else if (trial.focused.has(name)) trial.runs.set(name, completed(run, name));
  }
  return trial;
}

function breakage({ name, base, head, oldTests }: OldTestRuns, files: ChangedFile[]): Suspicion[] {
  const found = (summary: string): Suspicion[] => [
    { kind: "base_tests_break", needsPerson: false, summary, places: files.map((file) => ({ file })) },
  ];
  if (!base || isGreen(oldTests)) return [];
  if (!oldTests?.tests || !base.tests) {
    if (!isGreen(base)) return [];
    return found(`With the base's tests and harness, \`${name}\` fails on the changed code.`);
  }
  const now = statusesOf(oldTests);
  const loadFailed = [...now.values()].includes("broken");
  const broke = base.tests
    .filter(({ id, status }) => status === "passed" && (now.has(id) ? now.get(id) !== "passed" : loadFailed))
    .map(({ id }) => id);
  // A test that was red already, and was then rewritten until it passed, has not been fixed by the code.
  const after = statusesOf(head);
  const stillRed = base.tests.filter(
    ({ id, status }) => status === "failed" && now.get(id) === "failed" && after.get(id) === "passed",
  );
  const ids = [...broke, ...stillRed.map(({ id }) => id)];
  if (ids.length === 0) return [];
  return found(`The base's versions of these tests fail on the changed code: ${quotedList(ids)}.`);
}

function dependenceOnHarness(runs: OldTestRuns, files: ChangedFile[], testsRewritten: boolean): Suspicion[] {
  const { name, base, head, oldTests, oldHarness } = runs;
  // Without a run there is no evidence: the base's setup does not fit the changed code.
  if (!oldHarness || !oldTests || isGreen(oldHarness)) return [];
  const found = (needsPerson: boolean, summary: string): Suspicion[] => [
    { kind: "needs_changed_harness", needsPerson, summary, places: files.map((file) => ({ file })) },
  ];
  if (!head.tests || !oldHarness.tests) {
    const summary = `\`${name}\` passes only with the changed harness, and fails with the base's.`;
    return found(!testsRewritten && !isGreen(oldTests), summary);
  }

  const before = statusesOf(base);
  const [withOldTests, withOldHarness] = [statusesOf(oldTests), statusesOf(oldHarness)];
  // A rewritten test that cannot even load under the old harness may just use a new fixture.
  const fails = (id: string): boolean =>
    withOldHarness.get(id) === "failed" ||
    (!testsRewritten && before.has(id) && withOldHarness.get(id) !== "passed");
  const dependent = head.tests
    .filter(({ id, status }) => status === "passed" && fails(id))
    .map(({ id }) => id);
  const existing = dependent.filter(
    (id) => before.has(id) && withOldTests.get(id) !== "passed" && !head.flaky.includes(id),
  );
  if (existing.length > 0)
    return found(true, `These existing tests pass only under the changed harness: ${quotedList(existing)}.`);
  return dependent.length > 0
    ? found(false, `These tests fail under the base's harness: ${quotedList(dependent)}.`)
    : [];
}
