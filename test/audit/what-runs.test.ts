import { execa } from "execa";
import { expect, test } from "vitest";
import { isOnlyUnreadDocs } from "../../src/audit/change/only-docs.js";
import type { CheckRun } from "../../src/audit/checks/check-run.js";
import { focusedOn } from "../../src/audit/checks/focus.js";
import { ranNoTests } from "../../src/audit/checks/no-tests.js";
import { changeOf } from "../support/change.js";

const check = { name: "test", run: "npm test", cwd: "web", focus: "printf '%s\\n' {files}" };

test("files reach the command one by one, from its folder, and never as options", async () => {
  const { run } = focusedOn(check, ["web/-rf.test.js", "web/a b/é.test.js", "web/-rf.test.js"])!;
  expect((await execa("sh", ["-c", run])).stdout).toBe("./-rf.test.js\n./a b/é.test.js");
});

test.each([
  [[]],
  [["api/a.test.js"]],
  ...["a'b", "$(id)", "a\nb", "[id]", "*", "a::b", "a;b"].map((name) => [[`web/${name}.test.js`]]),
  [Array.from({ length: 9000 }, (_, n) => `web/${n}.test.js`)],
])("list %# cannot be focused on", (files) => {
  expect(focusedOn(check, files)).toBeNull();
});

test.each([
  ["# tests 0\n# pass 0", true],
  ["\n  0 passing (1ms)", true],
  ["No tests found, exiting with code 0", true],
  ["Ran 0 tests in 0.000s\n\nOK", true],
  ["?   \tshop\t[no test files]\nok  \tshop/a\t0.1s [no tests to run]", true],
  ["running 0 tests\n\ntest result: ok. 0 passed; 0 failed", true],
  ["?   \tshop\t[no test files]\nok  \tshop/a\t0.1s", false],
  ["running 2 tests\ntest result: ok. 2 passed\nrunning 0 tests", false],
  ["No test files found, exiting with code 0\n Tests  3 passed (3)", false],
  ["# tests 0\n# tests 10", false],
  ["> Task :app:test NO-SOURCE\n> Task :lib:jvmTest", false],
  ["> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE", true],
  ["all is well", false],
])("the output %j shows that no test ran: %s", (output, expected) => {
  expect(ranNoTests(check, { exitedWell: true, output } as CheckRun)).toBe(expected);
});

test.each([
  [{ name: "build", run: "mvn verify -DskipTests" }, "[INFO] Tests are skipped.", false],
  [{ name: "build", run: "mvn package -Dmaven.test.skip=true" }, "[INFO] Tests are skipped.", false],
  [{ name: "compile", run: "go test -run '^$' ./..." }, "ok  \tshop\t0.1s [no tests to run]", false],
  [{ name: "ci", run: "mvn install -DskipTests && mvn test" }, "[INFO] No tests to run.", true],
  [{ name: "test", run: "mvn verify -DskipTests" }, "[INFO] Tests are skipped.", true],
])("%j with the output %j is at fault for running no tests: %s", (own, output, expected) => {
  expect(ranNoTests({ ...check, ...own }, { exitedWell: true, output } as CheckRun)).toBe(expected);
});

test.each<[string, Record<string, string>, boolean, string?]>([
  ["README.md", { "package.json": '{\n  "files": [\n    "README.md"\n  ]\n}', "a.js": "1" }, true],
  ["README.md", { "pyproject.toml": '[project]\nreadme = "README.md"', "docs/a.md": "README.md" }, true],
  ["docs/use.md", { "a.js": "// https://example.com/docs/other" }, true],
  ["README.md", { "src/lib.rs": '#![doc = include_str!("../README.md")]' }, false],
  ["README.md", { "package.json": '{ "scripts": { "test": "run-examples README.md" } }' }, false],
  ["docs/use.md", { "test/a.test.js": 'readdirSync("docs")' }, false],
  ["docs/use.md", { "pytest.ini": "addopts = --doctest-glob=*.md" }, false],
  ["docs/use.md", {}, false, "pytest tests docs"],
  ["docs/use.mdx", {}, false],
  ["src/prompts/greet.md", {}, false],
  ["test/fixtures/page.md", {}, false],
  ["notes.csv", {}, false],
])("a change to %s beside %j is unread: %s", async (path, files, expected, command = "npm test") => {
  const change = await changeOf({ ...files, [path]: "old" }, { [path]: "new" });
  expect(await isOnlyUnreadDocs(change, [command])).toBe(expected);
});
