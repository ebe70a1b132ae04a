import { fence } from "../../common/fence.js";
import { shorten } from "../../common/text.js";
import type { Prompts, PromptVariables } from "../../config/prompts.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { PLANNER, type Step, visibleSteps } from "../../dispatch/model/steps.js";

const LONGEST_OUTPUT = 6000;

export function instructionOf(
  prompts: Prompts,
  { steps }: Dispatch,
  step: Step,
  variables: PromptVariables,
): string {
  if (step.title !== undefined) return `${step.title}\n\n${step.prompt}`;
  return prompts.renderStep(
    step.prompt,
    variables,
    Object.fromEntries(steps.map(({ name, output }) => [name, output ?? ""])),
  );
}

/** The prompt sections on the plan's progress and on this step. */
export function stepSections(
  prompts: Prompts,
  dispatch: Dispatch,
  step: Step,
  variables: PromptVariables,
): string[] {
  if (!dispatch.plan) return [];
  const steps = visibleSteps(dispatch.steps);
  const planning = step.role === PLANNER;
  const lines = steps.map(({ name, title, status, prompt }) => {
    const what = planning && title ? `${title}: ${prompt}` : title;
    return `- ${name} (${name === step.name ? "this step" : status})${what ? `: ${what}` : ""}`;
  });
  // Workflow steps name the outputs that they want in their own templates.
  const sources = steps.filter(
    ({ name, output }) =>
      output && (planning || step.added || (step.title !== undefined && step.needs.includes(name))),
  );
  const { sections = [], contains } = step.verify;
  return [
    lines.length > 0 && `The work is done in these steps:\n${lines.join("\n")}`,
    ...sources.map(
      ({ name, output }) => `The step ${name} reported:\n${fence(shorten(output ?? "", LONGEST_OUTPUT))}`,
    ),
    planning && `A plan is wanted because: ${dispatch.plan.why}`,
    !planning &&
      !step.added &&
      `Do only the step ${step.name}, and leave the others to those who have them.\n\n${instructionOf(prompts, dispatch, step, variables)}`,
    step.cwd !== "." && `Work in the folder ${step.cwd}.`,
    sections.length > 0 && `Your final message must have these Markdown headings: ${sections.join(", ")}.`,
    contains !== undefined && `If the step is done, your final message must contain "${contains}".`,
    step.note !== null && `A person said of this step:\n${fence(step.note)}`,
    step.error !== null && `The last try at this step failed:\n${fence(step.error)}`,
  ].filter((section) => section !== false);
}
