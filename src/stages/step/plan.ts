import { z } from "zod";
import { findJsonFragments } from "../../common/json-objects.js";
import type { Config } from "../../config/schema/settings.js";
import { identifier } from "../../config/schema/values.js";
import { MAX_STEPS } from "../../config/schema/workflows.js";
import { formatPath } from "../../config/validation/problems.js";
import { graphProblems } from "../../config/validation/workflows.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { StepResult } from "../../dispatch/model/events.js";
import { isSettled, PLANNER, stepSpecSchema, visibleSteps } from "../../dispatch/model/steps.js";

const MOST_CHARACTERS = 100_000;
const LONGEST_PROMPT = 4000;
/** Includes finished steps, which every revision keeps. */
const MOST_STEPS_IN_ALL = 100;

const words = (most: number): z.ZodString => z.string().trim().min(1).max(most);
const planSchema = z.object({
  why: words(1000),
  workflow: z.string().nullish(),
  steps: z
    .array(
      z.object({
        name: identifier,
        title: words(200),
        prompt: words(LONGEST_PROMPT),
        role: z.string().default("worker"),
        needs: z.array(z.string()).optional(),
      }),
    )
    .max(MAX_STEPS)
    .optional(),
});

/** The service's part of the planner's prompt, so that no custom prompt can lose the format. */
export function planFormat({ roles, resolvedWorkflows }: Config, dispatch: Dispatch): string {
  const readers = Object.keys(roles).filter((role) => roles[role]?.readOnly);
  const workflows = Object.entries(resolvedWorkflows).map(
    ([name, { description, steps }]) =>
      `- ${name}: ${description || steps.map((step) => step.name).join(", ")}`,
  );
  const revising = visibleSteps(dispatch.steps).length > 0;
  return [
    revising &&
      "Revise the plan above in the light of the latest comments. Give only the steps that are still to do: the finished ones stay, and keep their names.",
    `End your final message with the plan, as one JSON object of at most ${MAX_STEPS} steps:`,
    '{ "why": "<why this issue needs a plan>", "steps": [{ "name": "<a-short-name>", "title": "<one line for the checklist>", "role": "worker", "prompt": "<what to do>", "needs": ["<names of other steps>"] }] }',
    `Without "needs", a step follows the one before it. A prompt has at most ${LONGEST_PROMPT} characters. The roles are ${Object.keys(roles).join(", ")}; of these, ${readers.join(", ")} cannot change files.`,
    mayPickWorkflow(dispatch) &&
      `If one of these workflows fits the issue as it is, end with { "why": "…", "workflow": "<its name>" } instead:\n${workflows.join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The plan, or else what is wrong with it, in words that the planner can act on. */
export function readPlan(
  message: string,
  { roles, resolvedWorkflows }: Config,
  dispatch: Dispatch,
): NonNullable<StepResult["plan"]> | string {
  if (message.length > MOST_CHARACTERS) return `The message is over ${MOST_CHARACTERS} characters.`;
  const last = findJsonFragments(message).at(-1);
  if (last?.kind !== "value") return "The message does not end with a complete JSON object.";
  const parsed = planSchema.safeParse(last.value);
  if (!parsed.success) return z.prettifyError(parsed.error);
  const { why, workflow, steps } = parsed.data;
  if (!steps) {
    const isOffered = workflow && mayPickWorkflow(dispatch) && Object.hasOwn(resolvedWorkflows, workflow);
    const picked = isOffered && resolvedWorkflows[workflow];
    return workflow && picked
      ? { why, workflow, steps: picked.steps }
      : 'Give "steps", or the name of a workflow that was offered.';
  }

  const finished = visibleSteps(dispatch.steps)
    .filter(isSettled)
    .map(({ name }) => name);
  const room = Math.max(0, MOST_STEPS_IN_ALL - finished.length);
  if (steps.length > room) return `There is room for only ${room} more steps.`;
  const unknown = steps.find(({ role }) => !Object.hasOwn(roles, role));
  if (unknown) return `The step ${unknown.name} has a role that does not exist.`;
  const specs = steps.map((step, index) =>
    stepSpecSchema.parse({
      ...step,
      needs: step.needs ?? (index === 0 ? [] : [steps[index - 1]?.name]),
      readOnly: roles[step.role]?.readOnly,
      retries: 1,
      verify: { sections: roles[step.role]?.sections },
    }),
  );
  const taken = specs.find(({ name }) =>
    dispatch.steps.some((step) => step.role === PLANNER && step.name === name),
  );
  if (taken) return `The name ${taken.name} is reserved.`;
  const problems = graphProblems(specs, finished);
  return problems.length === 0
    ? { why, workflow: null, steps: specs }
    : problems.map(({ path, message: fix }) => `steps${formatPath(path)}: ${fix}`).join("\n");
}

function mayPickWorkflow({ steps, plan }: Dispatch): boolean {
  return !plan?.split && !visibleSteps(steps).some(isSettled);
}
