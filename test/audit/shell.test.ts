import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { parseShell, shellWords } from "../../src/common/shell.js";

function reportsFailure(script: string): boolean {
  const { commands, complete } = parseShell(script);
  expect(complete).toBe(true);
  return commands.some(({ words, failureIgnored }) => words[0] === "suite" && !failureIgnored);
}

function failsInBash(script: string): boolean {
  return (
    spawnSync("bash", ["--norc", "-c", `suite() { return 1; }\n${script}`], {
      env: { PATH: process.env.PATH },
    }).status !== 0
  );
}

test.each([
  "suite",
  "cat <<EOF\nexit 0\nEOF\nsuite",
  "cat <<-'EOF'\n\texit 0\n\tEOF\nsuite",
  'echo \'a\nexit 0\n\'; echo "\\"; exit 0"; suite',
  "suite # || true",
  "echo a#b; suite \\\n --flag",
  "# a comment that ends in a backslash \\\nsuite",
  "(exit 0); suite",
  "leave() { exit 0; }\nsuite",
  "unit() { suite; }\nunit",
  'run() { "$@"; }\nrun suite',
  "set -e; (set +e); suite; echo done",
  "set -euo pipefail; suite | cat; echo done",
  "set -x -e; for a in 1 2; do suite; done; echo done",
  "if ! suite; then echo failed; exit 1; fi; echo done",
  "if suite; then echo ok; else exit 1; fi; echo done",
  "suite || { echo a; echo b; echo c; echo d; exit 1; }; echo done",
  "stop() { exit 2; }; suite || stop; echo done",
  "suite || failed=1; echo done; exit ${failed:-0}",
  "suite; status=$?; echo done; exit $status",
  "suite | cat; exit ${PIPESTATUS[0]}",
  "suite; exit",
  "set -e; out=$(suite); echo done",
  "suite & wait $!",
  "case a in a) suite;; esac",
])("a failure fails the script: %j", (script) => {
  expect([reportsFailure(script), failsInBash(script)]).toEqual([true, true]);
});

test.each([
  "cat <<EOF\nexit 0\nEOF\nsuite || true",
  "cat <<EOF\nsuite\nEOF",
  "suite \\\n || true",
  "suite ||\n # why\n true",
  "suite || true\nif [ -n '' ]; then exit 1; fi",
  "suite | cat # pipefail $?",
  "suite; echo $?",
  "suite || unused=1",
  "suite; unused=$?",
  "suite || { exit 0; exit 1; }",
  "suite || exit '256'",
  "suite || { echo failed; exit; }",
  "suite || (exit 1); echo done",
  "(suite || exit 1) || true",
  "{ suite; } || true",
  "set -e; suite && echo ok; echo done",
  "set -e; unit() { suite; echo done; }; unit || exit 1",
  "unit() { suite; }",
  "unit() { return 0; suite; }; unit",
  "leave() { exit 0; }; leave; suite",
  "suite() { true; }; suite",
  "fail() { echo failed; }; suite || fail",
  "set -e; if suite; then echo ok; fi",
  "if false; then suite; fi",
  "if true; then exit 0; fi; suite",
  "true || suite",
  "! suite",
  "set -e; echo $(suite)",
  "suite & wait",
  "exec true; suite",
  "trap 'exit 0' EXIT; suite",
])("a failure is ignored, or the command never runs: %j", (script) => {
  expect([reportsFailure(script), failsInBash(script)]).toEqual([false, false]);
});

test("words lose their quotes and redirections, and a subshell keeps its folder to itself", () => {
  const { commands } = parseShell(`(cd web && A='b c' jest -t "a; b" >log 2>&1); tsc`);
  expect(commands.slice(1)).toMatchObject([
    { words: ["A=b c", "jest", "-t", "a; b"], cwd: "web" },
    { words: ["tsc"], cwd: "." },
  ]);
  expect(shellWords(`-k 'not slow'\n-q`)).toEqual(["-k", "not slow", "-q"]);
});

test.each([
  "if a; then b",
  "echo 'a",
  "echo $(if)",
  "cat <<EOF\nsuite",
  "f() { f; f; }; f",
  "(".repeat(5000),
])("a script that cannot be followed is incomplete: %#", (script) => {
  expect(parseShell(script).complete).toBe(false);
});
