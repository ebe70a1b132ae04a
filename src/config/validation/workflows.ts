import { ancestorsOf, type StepSpec } from "../../dispatch/model/steps.js";
import type { Prompts } from "../prompts.js";
import type { Settings } from "../schema/settings.js";
import { SHIPPED_WORKFLOWS } from "../schema/shipped-workflows.js";
import { type StepConfig, toStepSpecs } from "../schema/workflows.js";
import { type KeyPath, type Problem, suggest } from "./problems.js";

export function workflowProblems({ workflows, agents }: Settings, prompts: Prompts): Problem[] {
  return Object.entries(workflows).flatMap(([name, { steps }]) => {
    const path = ["workflows", name];
    if (!steps) return name in SHIPPED_WORKFLOWS ? [] : [{ path, message: "Add its `steps`." }];
    const specs = toStepSpecs(steps, prompts.roles);
    const problems = [
      ...graphProblems(specs),
      ...steps.flatMap((step, index) =>
        stepProblems(step, specs, Object.keys(agents), prompts).map((problem) => ({
          ...problem,
          path: [index, ...problem.path],
        })),
      ),
    ];
    return problems.map((problem) => ({ ...problem, path: [...path, "steps", ...problem.path] }));
  });
}

/** Checks a workflow or a plan. `finished` names earlier steps, which these steps may depend on. */
export function graphProblems(
  steps: Pick<StepSpec, "name" | "needs" | "readOnly">[],
  finished: string[] = [],
): Problem[] {
  const names = [...finished, ...steps.map(({ name }) => name)];
  const problems = steps.flatMap(({ name, needs }, index): Problem[] => {
    if (names.findIndex((other) => other.toLowerCase() === name.toLowerCase()) < finished.length + index)
      return [{ path: [index, "name"], message: `Another step is named ${name}. Rename one.` }];
    const path = [index, "needs"];
    const unknown = needs.find((need) => !names.includes(need));
    if (unknown !== undefined)
      return [{ path, message: `No step is named "${unknown}". ${suggest(unknown, names)}` }];
    const cycle = [...ancestorsOf(steps, name)].filter((other) => ancestorsOf(steps, other).has(name));
    const isFirst = steps.find((step) => cycle.includes(step.name))?.name === name;
    return isFirst
      ? [{ path, message: `These steps need each other in a cycle: ${cycle.join(", ")}. Remove one need.` }]
      : [];
  });
  if (finished.length > 0 || steps.some(({ readOnly }) => !readOnly)) return problems;
  return [
    ...problems,
    {
      path: [],
      message: "Every step is read-only, so there would be nothing to audit. Add one that writes.",
    },
  ];
}

function stepProblems(step: StepConfig, specs: StepSpec[], agents: string[], prompts: Prompts): Problem[] {
  const { name, role, run, prompt, agent, verify } = step;
  const roles = Object.keys(prompts.roles);
  const unknownAgent = (path: KeyPath, named: unknown): Problem[] =>
    typeof named === "string" && !agents.includes(named)
      ? [{ path, message: `No agent has this name. ${suggest(named, agents)}` }]
      : [];
  return [
    ...(run !== undefined && (role ?? prompt ?? agent) !== undefined
      ? [
          {
            path: ["run"],
            message: "A step is a command or an agent. Remove `run`, or `role`, `prompt` and `agent`.",
          },
        ]
      : []),
    ...(run?.includes("{{steps.")
      ? [
          {
            path: ["run"],
            message: 'A command is not a template. Read an output from "$COUNTERSIGN_OUTPUTS/NAME".',
          },
        ]
      : []),
    ...(role !== undefined && !roles.includes(role)
      ? [{ path: ["role"], message: `No role has this name. ${suggest(role, roles)}` }]
      : []),
    ...unknownAgent(["agent"], agent),
    ...unknownAgent(["verify", "reviewer"], verify.reviewer),
    ...prompts
      .faultsIn(prompt ?? "", [...ancestorsOf(specs, name)])
      .map((message) => ({ path: ["prompt"], message })),
  ];
}
