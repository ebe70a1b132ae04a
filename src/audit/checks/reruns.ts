import { type CheckRun, failuresOf, hasFailed, statusesOf } from "./check-run.js";
import { normalizeMessage } from "./same-failure.js";
import { isFailure, type TestCase } from "./test-case.js";

/** Merges two runs of a check on one commit. A test that passes in one and fails in the other is flaky. */
export function withRerun(run: CheckRun, again: CheckRun): CheckRun {
  if (again.cutShort && !run.cutShort) return run;
  // A run that was cut short, or that failed without naming a test, has no results to keep.
  if (hasFailed(run) && (run.cutShort || failuresOf(run).length === 0)) {
    const flaky = [...new Set([...run.flaky, ...again.flaky])];
    return { ...again, flaky, earlierEnding: run.earlierEnding ?? run.ending };
  }

  const repeats = new Map(again.tests?.map((test) => [test.id, test]));
  const merged = {
    ...run,
    tests: run.tests?.map((test) => withRepeat(test, repeats.get(test.id))) ?? null,
    flaky: [...new Set([...run.flaky, ...passedIn(again, run), ...passedIn(run, again)])],
  };
  if (failuresOf(merged).length > 0 || run.exitedWell) return merged;
  // An exit code that no failing test explains, such as a coverage threshold's, still stands.
  return { ...merged, exitedWell: again.exitedWell || passedIn(run, again).length > 0 };
}

function withRepeat(test: TestCase, repeat: TestCase | undefined): TestCase {
  if (!repeat || !isFailure(test)) return test;
  if (repeat.status === "passed") return { ...test, status: "passed" };
  return normalizeMessage(repeat.message) === normalizeMessage(test.message)
    ? test
    : { ...test, messageVaries: true };
}

/** The failures of `other` that passed in `run`. */
function passedIn(run: CheckRun, other: CheckRun): string[] {
  const statuses = statusesOf(run);
  return failuresOf(other).flatMap(({ id }) => (statuses.get(id) === "passed" ? [id] : []));
}
