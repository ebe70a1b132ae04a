import { mkdtemp, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, inject, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { plainGit, writeFiles } from "../stand-ins/git-remote.js";

const read = (path: string) => readFile(join(import.meta.dirname, "../..", path), "utf8");
const action = await read("action.yml");
const [, example] = /```yaml\n([\s\S]*?)```/.exec(await read("docs/reference/action.md"))!;
const workflow = example!.replace("uses: OWNER/countersign@COMMIT", "uses: ./");

async function lint(workflowText: string, actionText: string) {
  const cwd = await mkdtemp(join(tmpdir(), "cs-actionlint-"));
  onTestFinished(() => removeTree(cwd));
  await plainGit(cwd, "init", "--quiet");
  await writeFiles(cwd, { ".github/workflows/audit.yml": workflowText, "action.yml": actionText });
  const program = join(inject("toolFolders").actionlint!, "actionlint");
  const { exitCode, all } = await execa(program, ["-no-color"], { cwd, reject: false, all: true });
  return { exitCode, all };
}

test("the documented workflow passes actionlint against the action", async () => {
  expect(workflow).toContain("uses: ./");
  expect(await lint(workflow, action)).toEqual({ exitCode: 0, all: "" });
});

test.each([
  ["input", action.replace("  config:", "  file:"), 'input "config" is not defined'],
  ["output", action.replace("  grade:", "  mark:"), 'property "grade" is not defined'],
  ["runner", action.replace("using: composite", "using: compost"), "invalid runner name"],
])("actionlint notices an action with a wrong %s", async (_, broken, complaint) => {
  expect(await lint(workflow, broken)).toEqual({ exitCode: 1, all: expect.stringContaining(complaint) });
});

// actionlint does not read the steps of a composite action.
test("the action's steps pass actionlint as a workflow's, and put no expression in a script", async () => {
  const { inputs, runs } = parse(action);
  const asWorkflow = {
    on: { workflow_call: { inputs: { config: { ...inputs.config, type: "string" } } } },
    jobs: { audit: { "runs-on": "ubuntu-latest", steps: runs.steps } },
  };
  expect(await lint(JSON.stringify(asWorkflow), action)).toEqual({ exitCode: 0, all: "" });
  for (const { run } of runs.steps) expect(run).not.toContain("${{");
});
