import { type CheckRun, failuresOf, statusesOf } from "./check-run.js";

export function hasNewFailure(run: CheckRun | undefined, known: CheckRun | undefined): boolean {
  const expected = new Set(failuresOf(known).map(({ id }) => id));
  return failuresOf(run).some(({ id }) => !expected.has(id));
}

/** A test that passes in one run and fails in the other is flaky. */
export function withRerun(run: CheckRun, again: CheckRun): CheckRun {
  const recovered = passedIn(again, run);
  const tests = (run.tests ?? []).map((test) =>
    recovered.includes(test.id) ? { ...test, status: "passed" as const } : test,
  );
  const merged = {
    ...run,
    tests,
    flaky: [...new Set([...run.flaky, ...recovered, ...passedIn(run, again)])],
  };
  if (failuresOf(merged).length > 0) return merged;
  // An exit code that no failing test explains, such as a coverage threshold's, still stands.
  return { ...merged, exitedWell: again.exitedWell || passedIn(run, again).length > 0 };
}

/** The failures of `other` that passed in `run`. */
function passedIn(run: CheckRun, other: CheckRun): string[] {
  const statuses = statusesOf(run);
  return failuresOf(other).flatMap(({ id }) => (statuses.get(id) === "passed" ? [id] : []));
}
