import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { readReports } from "../../src/audit/checks/junit/index.js";
import { withCanary } from "../../src/audit/proof/plant-canary.js";

it("adds a test that node:test runs and fails by its assertion", async () => {
  const checkout = await mkdtemp(join(tmpdir(), "canary-"));
  onTestFinished(() => rm(checkout, { recursive: true }));
  const source = `import { strictEqual } from "node:assert";
import test from "node:test";
const sample = \`
it("is only text", () => expect(1).toBe(1));
it("is only text", () => expect(1).toBe(1));\`;
test("adds", () => strictEqual(1, 1)) // no final newline`;
  await writeFile(join(checkout, "a.test.mjs"), (await withCanary("a.test.mjs", source, "wren")) ?? "");

  const flags = ["--test", "--test-reporter=junit", "--test-reporter-destination=report.xml"];
  await execa(process.execPath, flags, { cwd: checkout, reject: false, timeout: 60_000 });

  expect(await readReports({ checkout, cwd: ".", patterns: ["report.xml"] })).toMatchObject({
    tests: [
      { name: "adds", status: "passed" },
      { name: "wren", status: "failed" },
    ],
  });
});

it.each([
  ["a.test.ts", 'it("a", () => expect(a).toEqual(1));', 'it("wren", () => {\n  expect(1).toEqual(2);'],
  ["a.js", 'it("a", () => expect(a).to.be.true);', "expect(1).to.equal(2)"],
  ["a.js", 'test("a", () => assert.deepEqual(a, 1));', "assert.deepEqual(1, 2)"],
  ["a.js", 'test("a", (t) => t.assert.equal(a, 1));', "(t) => {\n  t.assert.strictEqual(1, 2)"],
  ["a.js", 'import { ok } from "node:assert";\ntest("a", () => ok(a));', "ok(Object.is(1, 2))"],
  ["a.js", 'const check = require("node:assert");\ntest("a", () => check.equal(a, 1));', "check.equal(1, 2)"],
  ["test_a.py", "def test_a():\n    assert a", "\ndef test_wren():\n    assert 1 == 2"],
  [
    "test_a.py",
    "class A(unittest.TestCase):\n  pass\nif __name__ == '__main__':\n  unittest.main()",
    "self.assertEqual(1, 2)\n\n\nif __name__",
  ],
  ["a_test.go", "func TestA(t *tt.T) {}", "func Test_wren(t *tt.T) {"],
  ["a_test.go", "func TestA(t *testing.T) { require.Equal(t, 1, a) }", "require.Equal(t, 1, 2)"],
  ["lib.rs", "mod t { #[test] #[should_panic] fn a() { f(\"}\", '}') } }", "'}') }\n\n#[test]"],
  [
    "ATest.java",
    'import org.junit.Test; class A { @Test public void a() { f("}"); } }',
    '"}"); }\n\n    @org.junit.Test',
  ],
  [
    "ATest.java",
    "import org.junit.jupiter.api.*; class A { @Test void a() {} }",
    "Assertions.assertEquals(1, 2);\n    }\n }",
  ],
])("follows the style of %s: %s", async (path, source, expected) => {
  expect(await withCanary(path, source, "wren")).toContain(expected);
});

it.each([
  ["a.js", 'test("a", (t) => t.is(1, 1));'],
  ["a.js", '/*\nit("a", () => expect(1).toBe(1));\n*/'],
  ["helper.py", '"""\ndef test_a(): pass\n"""'],
  ["a_test.go", "func TestMain(m *testing.M) {}"],
  ["lib.rs", "fn main() {}"],
  ["ATest.java", "import org.testng.annotations.Test; class A { @Test void a() {} }"],
  ["a_spec.rb", 'it("a") { expect(1).to eq(1) }'],
])("cannot tell the style of %s: %s", async (path, source) => {
  expect(await withCanary(path, source, "wren")).toBeNull();
});

it("a file in chai's should style gets a canary in that style", async () => {
  const source = 'it("adds", () => {\n  add(1, 1).should.equal(2);\n});\n';
  expect(await withCanary("test/add.spec.js", source, "abc")).toBe(
    `${source}\nit("abc", () => {\n  (1).should.equal(2);\n});\n`,
  );
});
