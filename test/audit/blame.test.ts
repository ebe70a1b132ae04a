import { expect, test } from "vitest";
import { blameFor } from "../../src/audit/runs/blame.js";
import type { CheckRun } from "../../src/audit/runs/check-run.js";
import type { TestCase } from "../../src/audit/test-case.js";

function exited(code: number, changes: Partial<CheckRun> = {}): CheckRun {
  const ending = `exited with code ${code}`;
  return {
    ending,
    exitedWell: code === 0,
    output: "",
    durationMs: 1,
    tests: null,
    problem: null,
    flaky: [],
    ...changes,
  };
}

function reported(code: number, statuses: Record<string, TestCase["status"]>) {
  const tests = Object.entries(statuses).map(([id, status]) => ({
    id,
    name: id,
    file: null,
    status,
    message: "",
  }));
  return exited(code, { tests });
}

const printed = (output: string) => exited(1, { output });
const oneRed = reported(1, { a: "failed", b: "passed" });

test.each([
  ["it passes, whatever the base does", exited(0), exited(1)],
  ["the same test fails on the base, and others pass", oneRed, oneRed],
  ["it fails fewer tests than the base", oneRed, reported(1, { a: "failed", b: "failed" })],
])("nobody is to blame when %s", (_name, head, base) => {
  expect(blameFor(head, base)).toBe("nobody");
});

test.each([
  ["the base passes", exited(1), exited(0)],
  ["the base was not run", exited(1), undefined],
  ["a failure in the report hides behind exit code 0", reported(0, { a: "failed" }), exited(0)],
  ["one more test fails", reported(1, { a: "failed", b: "broken", c: "passed" }), oneRed],
  ["the same test fails, but the run ends otherwise", reported(2, { a: "failed", b: "passed" }), oneRed],
  ["the exit codes differ", exited(2), exited(1)],
  ["only the change loses the report", exited(1, { problem: "wrote no report" }), oneRed],
  ["it adds a complaint", printed("FAIL rounds\nFAIL adds tax"), printed("FAIL rounds")],
  [
    "it makes an old complaint once more",
    printed("a.ts\n  error no-var\nb.ts\n  error no-var"),
    printed("a.ts\n  error no-var"),
  ],
])("the change is to blame when %s", (_name, head, base) => {
  expect(blameFor(head, base)).toBe("change");
});

test.each([
  ["no test passes on either", reported(1, { a: "broken" }), reported(1, { a: "broken" })],
  [
    "only times and paths differ",
    printed("Error in /tmp/a after 3ms"),
    printed("Error in /tmp/b after 41ms"),
  ],
  [
    "a new test that passes is named for errors",
    printed("FAIL rounds\n✔ reports an error"),
    printed("FAIL rounds"),
  ],
  [
    "a complaint comes twice on both",
    printed("error a\nerror b\nerror a"),
    printed("error a\nerror a\nerror b"),
  ],
  ["the change mends one of two", printed("error a"), printed("error a\nerror a")],
])("the base is to blame when %s", (_name, head, base) => {
  expect(blameFor(head, base)).toBe("base");
});
