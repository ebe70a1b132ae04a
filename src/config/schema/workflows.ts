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

export const MOST_STEPS = 20;

const stepSchema = z.strictObject({
  name: identifier,
  role: text.optional(),
  prompt: text.optional(),
  run: text.optional(),
  agent: text.optional(),
  needs: listOf(text).optional(),
  readOnly: flag.optional(),
  retries: wholeNumber(0, 10).default(0),
  retryDelay: delay.prefault("0s"),
  timeout: duration.optional(),
  cwd: checkoutFolder.default("."),
  onError: z.enum(["stop", "continue", "skip"]).default("stop"),
  verify: z
    .strictObject({
      run: text.optional(),
      contains: text.optional(),
      file: checkoutFolder.optional(),
      sections: listOf(text).optional(),
      reviewer: text.transform((name) => (name === "true" ? (true as const) : name)).optional(),
    })
    .prefault({}),
});
export type StepConfig = z.infer<typeof stepSchema>;

const workflowSchema = z.strictObject({
  description: text.optional(),
  labels: texts,
  /** A shipped workflow may be given labels alone. */
  steps: z
    .array(stepSchema)
    .min(1, "Add a step.")
    .max(MOST_STEPS, `A workflow has at most ${MOST_STEPS} steps.`)
    .optional(),
});
export const workflowsSchema = z.record(identifier, workflowSchema).prefault({});
export type WorkflowsConfig = z.infer<typeof workflowsSchema>;

export const planning = {
  plan: z.enum(["never", "auto", "always"]).optional(),
  planApproval: flag.optional(),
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
      const { description = "", steps = [] } = own[name]?.steps
        ? own[name]
        : { ...shipped[name], ...definedIn(own[name]) };
      return [name, { description, labels: own[name]?.labels ?? [], steps: specsOf(steps, roles) }];
    }),
  );
}

export function specsOf(steps: StepConfig[], roles: DecisionContext["roles"]): StepSpec[] {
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

function definedIn(workflow: WorkflowsConfig[string] | undefined): { description?: string } {
  return workflow?.description === undefined ? {} : { description: workflow.description };
}
