import { expect, test } from "vitest";
import { blameFor } from "../../src/audit/checks/blame.js";
import type { CheckRun } from "../../src/audit/checks/check-run.js";
import { withRerun } from "../../src/audit/checks/reruns.js";
import type { TestCase } from "../../src/audit/checks/test-case.js";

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

/** One failing test for each message, and ten that pass. */
function failing(messages: string[], more: Partial<TestCase> = {}) {
  const { tests } = reported(1, Object.fromEntries(Array.from("abcdefghij", (id) => [id, "passed"])));
  const failures = messages.map((message, index): TestCase => ({
    id: `t${index}`,
    name: "",
    file: null,
    status: "failed",
    message,
    ...more,
  }));
  return exited(1, { tests: [...tests!, ...failures] });
}

const down = (count: number) => failing(Array.from({ length: count }, () => "connect ECONNREFUSED"));
const twice = (run: CheckRun) => [run, run] as const;
const printed = (output: string) => exited(1, { output });
const oneRed = reported(1, { a: "failed", b: "passed" });

test.each([
  ["it passes, whatever the base does", exited(0), exited(1)],
  ["the same test fails on the base, and others pass", oneRed, oneRed],
  ["it fails fewer tests than the base", oneRed, reported(1, { a: "failed", b: "failed" })],
  ["five tests fail alike", down(5), down(5)],
  [
    "only lines, times, addresses and the stack differ",
    failing(["cart.go:14: <Cart at 0x7f3a9c01> in /tmp/cs-run-aB3/x (0.01s)\n    at total (cart.js)"]),
    failing(["cart.go:9: <Cart at 0x7f11bb20> in /tmp/cs-run-Zq9/x (0.00s)\n    at sum (cart.js)"]),
  ],
  [
    "a number differs that also differs between the base's own runs",
    failing(["port 4003 is shut"]),
    withRerun(failing(["port 4001 is shut"]), failing(["port 4002 is shut"])),
  ],
])("nobody is to blame when %s", (_name, head, base) => {
  expect(blameFor(head, base)).toBe("nobody");
});

test.each([
  ["the base passes", exited(1), exited(0)],
  ["the base was not run", exited(1), undefined],
  ["a failure in the report hides behind exit code 0", reported(0, { a: "failed" }), exited(0)],
  ["one more test fails", reported(1, { a: "failed", b: "broken", c: "passed" }), oneRed],
  ["the same test fails, but the run ends otherwise", reported(2, { a: "failed", b: "passed" }), oneRed],
  ["the same test fails with another message", failing(["total is null"]), down(1)],
  ["the same test fails with another value", failing(["9 !== 2"]), failing(["1 !== 2"])],
  ["the same test no longer gets to assert", failing(["no"], { status: "broken" }), failing(["no"])],
  [
    "it breaks a test that a broken base passes",
    {
      ...down(6),
      tests: down(6).tests!.map((one) => (one.id === "a" ? { ...one, status: "failed" as const } : one)),
    },
    down(6),
  ],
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
  ["six tests fail alike", down(6), down(6)],
  ["a new test fails beside those six", down(7), down(6)],
  ["more tests fail than pass", ...twice(reported(1, { a: "failed", b: "failed", c: "passed" }))],
  ["a whole file fails on both", ...twice(failing(["cannot load"], { status: "broken", wholeFile: true }))],
  ["both runs are cut short", ...twice({ ...down(1), cutShort: "timed-out" })],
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
