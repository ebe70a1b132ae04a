import type { CheckRun } from "./check-run.js";
import { CUT_OUTPUT_LENGTH } from "./same-failure.js";
import type { Check } from "./trials.js";

const RUNS_TESTS = /test|spec|jest|mocha|\btox\b|\bnox\b|\bava\b|\bverify\b/i;
/** A command that names tests only to leave them out. */
const SKIPS_TESTS = /-D(?:skipTests|maven\.test\.skip)(?:=true)?(?!\S)|-run[= ]["']?\^\$["']?(?!\S)/;

/** What runners print when they have run nothing. */
const NONE_RAN = [
  /^[#ℹ] tests 0$/, // node:test
  /^0 passing\b/, // Mocha
  /\bNo test(?:s| files) found\b/, // Jest, Vitest, Bun
  /\bno tests ran in \d/, // pytest
  /^Ran 0 tests\b/, // unittest
  /\[no test(?: files|s to run)\]$|^DONE 0 tests\b/, // Go
  /^running 0 tests$|\b0 tests run:/, // Cargo
  /\bNo tests to run\.|\bTests run: 0,|\bTests are skipped\./, // Maven
  /^> Task \S*:test NO-SOURCE$/, // Gradle
  /^0 (?:examples|specs|runs),|^No tests (?:executed|were found)!/, // RSpec, Jasmine, Minitest, PHPUnit, CTest
];
/** One command may start several runners, or one runner for each of several packages. */
const SOME_RAN =
  /\b[1-9]\d{0,9} (?:tests?|pass(?:ed|ing)?|examples?|specs?|runs)\b|\b(?:tests|pass|Tests run:) [1-9]|^ok\s|^--- PASS|^> Task \S*:(?:test|\w{1,60}Test)(?: FROM-CACHE| UP-TO-DATE)?$/;

export function suggestsTests({ name, run, junit }: Check): boolean {
  const commands = run.split(/[;&|\n]/).filter((command) => !SKIPS_TESTS.test(command));
  return junit !== undefined || [name, ...commands].some((text) => RUNS_TESTS.test(text));
}

/** Whether a test check ended well without running a test. Without a report, that rests on the runner's own summary. */
export function ranNoTests(check: Check, run: CheckRun | undefined): boolean {
  if (!run?.exitedWell) return false;
  if (check.junit) return run.tests?.length === 0;
  if (!(check.proof || suggestsTests(check)) || run.output.length > CUT_OUTPUT_LENGTH) return false;
  const lines = run.output.split("\n").map((line) => line.trim());
  const others = lines.filter((line) => !NONE_RAN.some((pattern) => pattern.test(line)));
  return others.length < lines.length && !others.some((line) => SOME_RAN.test(line));
}

/** Marks a run without tests as faulty, as an empty report already is. */
export function requiringTests(check: Check, run: CheckRun): CheckRun {
  return ranNoTests(check, run) ? { ...run, problem: run.problem ?? "ran no tests" } : run;
}
