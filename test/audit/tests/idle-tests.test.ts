import { expect, test } from "vitest";
import type { TestCase } from "../../../src/audit/checks/test-case.js";
import { findIdleTests, type TestCheck } from "../../../src/audit/tests/index.js";
import { changeOf } from "../../support/change.js";

const js = (name: string, mark = "") => `test${mark}(${name}, () => expect(f(1)).toBe(2));\n`;
const OLD = js('"old"');

function entry(name: string, file = "a.test.js", status: TestCase["status"] = "passed"): TestCase {
  return { id: `${file} > ${name}`, name, file, status, message: "" };
}

function runner(fresh: TestCase[] = [], changes: Partial<TestCheck> = {}, base = [entry("old")]): TestCheck {
  const runs = { check: "test", base, head: [...base, ...fresh], baseTestsOnChange: null };
  return { runs, reaches: () => true, selective: false, ...changes };
}

async function kinds(...args: Parameters<typeof findIdleTests>) {
  return (await findIdleTests(...args)).map(({ kind }) => kind);
}

test("a new test is missed only where a report owes it", async () => {
  const change = await changeOf({ "a.test.js": OLD }, { "spec/b.spec.js": js('"fresh"') });
  expect(await findIdleTests(change, [runner()])).toMatchObject([
    { kind: "new_tests_not_run", needsPerson: false, places: [{ file: { path: "spec/b.spec.js" } }] },
  ]);
  expect(await kinds(change, [runner([entry("fresh", "a.test.js")])])).toEqual(["new_tests_not_run"]);
  for (const runners of [
    [runner([entry("fresh", "spec/b.spec.js")])],
    [runner([entry("A display name", "spec/b.spec.js")])],
    [runner([], { reaches: () => false })],
    [runner([], { selective: true })],
    [runner(), runner([], { runs: null })],
    [runner([], {}, [entry("test_old", "test_a.py")])],
  ]) {
    expect(await kinds(change, runners)).toEqual([]);
  }
});

test("generated names and escaped quotes are recognised", async () => {
  const source = OLD + js("`turns ${a} into ${b}`") + js(`'says "hi"'`);
  const change = await changeOf({ "a.test.js": OLD }, { "a.test.js": source });
  expect(await kinds(change, [runner([entry("turns 1 into 2"), entry("says &quot;hi&quot;")])])).toEqual([]);
});

test("a new skipped test is a finding, with a report or without, and an old one is not", async () => {
  const change = await changeOf({ "a.test.js": OLD }, { "a.test.js": OLD + js('"fresh"', ".skip") });
  expect(await kinds(change, [runner([entry("fresh", "a.test.js", "skipped")])])).toEqual([
    "new_tests_skipped",
  ]);
  expect(await kinds(change, [])).toEqual(["new_tests_skipped"]);

  const moved = await changeOf(
    { "a.test.js": js('"old"', ".skip") },
    { "a.test.js": null, "b.test.js": js('"old"', ".skip") },
  );
  expect(await kinds(moved, [runner([entry("old", "b.test.js", "skipped")], {}, [])])).toEqual([]);
});

test("Python tests that are misnamed or shadowed, and not helpers", async () => {
  const def = (name: string, body = "assert f(1)") => `def ${name}():\n    ${body}\n`;
  const old = def("test_old", "check()");
  const change = await changeOf(
    { "test_a.py": old },
    {
      "test_a.py": `${def("test_old")}${old}${def("check")}${def("accents_test")}class AccentTests:\n  def test_e(self):\n    assert f(2)\n`,
    },
  );
  const [found] = await findIdleTests(change, [runner([], {}, [entry("test_old", "test_a.py")])]);
  expect(found?.summary.match(/(?<="test_a.py > )[^"]+/g)).toEqual([
    "accents_test",
    "AccentTests > test_e",
    "test_old",
  ]);
});
