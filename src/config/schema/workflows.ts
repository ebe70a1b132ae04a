import { z } from "zod";
import type { DecisionContext } from "../../dispatch/decision.js";
import { type StepSpec, stepSpecSchema } from "../../dispatch/model/steps.js";
import { SHIPPED_WORKFLOWS } from "./shipped-workflows.js";
import {
  checkoutFolder,
  delay,
  duration,
  flag,
  identifier,
  listOf,
  text,
  texts,
  wholeNumber,
} from "./values.js";

export const MAX_STEPS = 20;

const stepSchema = z.strictObject({
  name: identifier.describe("The step's name."),
  role: text.optional().describe("A role from the prompts file, for an agent's step. Default: `worker`."),
  prompt: text
    .optional()
    .describe(
      "The agent's instructions. It may use the prompt variables, and `{{steps.NAME.output}}` of any step that it needs, directly or not.",
    ),
  run: text
    .optional()
    .describe(
      "A shell command to run in place of an agent. Its stdout is its output, and earlier outputs are in `$COUNTERSIGN_OUTPUTS/NAME`.",
    ),
  agent: text.optional().describe("The agent for this step. Default: the worker."),
  needs: listOf(text).optional().describe("The steps that must finish first. Default: the step before."),
  readOnly: flag
    .optional()
    .describe(
      "Whether the step's changes are discarded and its agent may only read. Default: the role's, or `false` for a command.",
    ),
  retries: wholeNumber(0, 10)
    .default(0)
    .describe("Further tries after a failure. Each keeps the files and is told what failed."),
  retryDelay: delay.prefault("0s").describe("The wait between tries."),
  timeout: duration.optional().describe("The step fails if it takes longer. Default: `limits.run`."),
  cwd: checkoutFolder.default(".").describe("The folder in the checkout that the step starts in."),
  onError: z
    .enum(["stop", "continue", "skip"])
    .default("stop")
    .describe(
      "After the last failed try: `stop` makes the dispatch `stuck`, `continue` goes on, and `skip` skips the steps that need this one.",
    ),
  verify: z
    .strictObject({
      run: text.optional().describe("A shell command that must succeed."),
      contains: text.optional().describe("Text that the output must contain."),
      file: checkoutFolder.optional().describe("A path, from `cwd`, that must be among the committed files."),
      sections: listOf(text)
        .optional()
        .describe("Headings that the output must have, or `[]` for none. Default: the role's."),
      reviewer: text
        .transform((name) => (name === "true" ? (true as const) : name))
        .optional()
        .describe("An agent that must approve the step, or `true` for the auditor's agent."),
    })
    .prefault({})
    .describe("Conditions that must hold for the step to succeed."),
});
export type StepConfig = z.infer<typeof stepSchema>;

const workflowSchema = z.strictObject({
  description: text.optional().describe("What the workflow is for. The planner reads this."),
  labels: texts.describe("Issue labels that select this workflow. `workflow:NAME` always does."),
  steps: z
    .array(stepSchema)
    .min(1, "Add a step.")
    .max(MAX_STEPS, `A workflow has at most ${MAX_STEPS} steps.`)
    .optional()
    .describe("Up to 20 steps, of which at least one must write. A shipped workflow may leave them out."),
});
export const workflowsSchema = z.record(identifier, workflowSchema).prefault({});
export type WorkflowsConfig = z.infer<typeof workflowsSchema>;

export const planning = {
  plan: z
    .enum(["never", "auto", "always"])
    .optional()
    .describe(
      "When a planner writes the steps. `auto` means large or risky issues. Default: `never`; for a repo, the top level's.",
    ),
  planApproval: flag
    .optional()
    .describe(
      "Whether each new or revised plan waits for `approve`. Default: `false`; for a repo, the top level's.",
    ),
};

export interface Workflow {
  description: string;
  labels: string[];
  steps: StepSpec[];
}

/** The configured workflows and then the shipped ones, with every default filled in. */
export function resolveWorkflows(
  own: WorkflowsConfig,
  roles: DecisionContext["roles"],
): Record<string, Workflow> {
  const shipped = workflowsSchema.parse(SHIPPED_WORKFLOWS);
  const names = new Set([...Object.keys(own), ...Object.keys(shipped)]);
  return Object.fromEntries(
    [...names].map((name) => {
      const inherited = own[name]?.steps ? undefined : shipped[name];
      const description = own[name]?.description ?? inherited?.description ?? "";
      const steps = own[name]?.steps ?? inherited?.steps ?? [];
      return [name, { description, labels: own[name]?.labels ?? [], steps: toStepSpecs(steps, roles) }];
    }),
  );
}

export function toStepSpecs(steps: StepConfig[], roles: DecisionContext["roles"]): StepSpec[] {
  return steps.map(({ retryDelay, timeout, ...step }, index) => {
    const role = step.run === undefined ? (step.role ?? "worker") : null;
    const traits = role === null ? undefined : roles[role];
    const previous = steps[index - 1]?.name;
    return stepSpecSchema.parse({
      ...step,
      role,
      needs: step.needs ?? (previous === undefined ? [] : [previous]),
      readOnly: step.readOnly ?? traits?.readOnly,
      retryDelayMs: retryDelay,
      timeoutMs: timeout,
      verify: { ...step.verify, sections: step.verify.sections ?? traits?.sections },
    });
  });
}
