import { describe, expect, test } from "vitest";
import { loadPrompts } from "../../src/config/prompts.js";
import { ancestorsOf } from "../../src/dispatch/model/steps.js";
import { loadWith, refusalOf } from "./folder.js";

const HEAD = "agents: { one: { kind: claude } }\nworkflows:\n  w:\n    steps:\n      - { name: a }\n      - ";

test("the shipped workflows are sound, and can be given labels", async () => {
  const { resolvedWorkflows: workflows } = await loadWith({
    "countersign.yaml": "agents: { one: { kind: claude } }\nworkflows: { bugfix: { labels: bug } }",
  });
  expect(
    Object.entries(workflows).map(([name, { labels, steps }]) => [
      name,
      labels,
      steps.map((step) => step.name),
    ]),
  ).toEqual([
    ["bugfix", ["bug"], ["reproduce", "fix"]],
    ["feature", [], ["research", "spec", "build", "test"]],
    ["docs", [], ["research", "write"]],
  ]);
  const prompts = await loadPrompts();
  for (const { steps } of Object.values(workflows)) {
    expect(
      steps.flatMap(({ name, prompt }) => prompts.faultsIn(prompt, [...ancestorsOf(steps, name)])),
    ).toEqual([]);
    expect(Object.keys(prompts.roles)).toEqual(expect.arrayContaining(steps.map(({ role }) => role)));
  }
});

test("a role of one's own brings its traits to a step", async () => {
  const { resolvedWorkflows: workflows } = await loadWith({
    "countersign.yaml": `${HEAD}{ name: b, role: security }\nprompts: own.yaml`,
    "own.yaml": "security: { readOnly: true, sections: [Threats], system: Look., task: '{{title}}' }",
  });
  expect(workflows.w!.steps[1]).toMatchObject({
    readOnly: true,
    needs: ["a"],
    verify: { sections: ["Threats"] },
  });
});

describe("start-up refuses, with the line", () => {
  test.each([
    ["{ name: b, needs: c }\n      - { name: c }", "[1].needs: These steps need each other in a cycle"],
    ["{ name: b, needs: b }", "[1].needs: These steps need each other in a cycle"],
    ["{ name: b, needs: z }", '[1].needs: No step is named "z"'],
    ["{ name: A }", "[1].name: Another step is named A"],
    ["{ name: b, role: testr }", '[1].role: No role has this name. Did you mean "tester"?'],
    ["{ name: b, agent: two }", "[1].agent: No agent has this name"],
    ["{ name: b, run: ls, prompt: Look }", "[1].run: A step is a command or an agent"],
    ["{ name: b, run: 'echo {{steps.a.output}}' }", "[1].run: A command is not a template"],
    ["{ name: b, prompt: '{{titel}}' }", '[1].prompt: Unknown variable "titel"'],
    ["{ name: b, needs: [], prompt: '{{steps.a.output}}' }", '[1].prompt: Unknown variable "steps.a.output"'],
  ])("%s", async (step, expected) => {
    expect(await refusalOf(loadWith({ "countersign.yaml": HEAD + step }))).toContain(
      `countersign.yaml:6: workflows.w.steps${expected}`,
    );
  });
});
