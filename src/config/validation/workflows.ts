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
    return [
      ...under([...path, "steps"], graphProblems(specs)),
      ...steps.flatMap((step, index) =>
        under([...path, "steps", index], stepProblems(step, specs, Object.keys(agents), prompts)),
      ),
    ];
  });
}

function under(parent: KeyPath, problems: Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...parent, ...problem.path] }));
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
  const message = "Every step is read-only, so there would be nothing to audit. Add one that writes.";
  return [...problems, { path: [], message }];
}

function stepProblems(step: StepConfig, specs: StepSpec[], agents: string[], prompts: Prompts): Problem[] {
  const { name, role, run, prompt, agent, verify } = step;
  const roles = Object.keys(prompts.roles);
  const problems: Problem[] = [];
  const refuse = (message: string, ...path: string[]): void => void problems.push({ path, message });
  const checkAgent = (named: unknown, ...path: string[]): void => {
    if (typeof named === "string" && !agents.includes(named))
      refuse(`No agent has this name. ${suggest(named, agents)}`, ...path);
  };
  if (run !== undefined && (role ?? prompt ?? agent) !== undefined)
    refuse("A step is a command or an agent. Remove `run`, or `role`, `prompt` and `agent`.", "run");
  if (run?.includes("{{steps."))
    refuse('A command is not a template. Read an output from "$COUNTERSIGN_OUTPUTS/NAME".', "run");
  if (role !== undefined && !roles.includes(role))
    refuse(`No role has this name. ${suggest(role, roles)}`, "role");
  checkAgent(agent, "agent");
  checkAgent(verify.reviewer, "verify", "reviewer");
  for (const fault of prompts.faultsIn(prompt ?? "", [...ancestorsOf(specs, name)])) refuse(fault, "prompt");
  return problems;
}
