import { z } from "zod";

/** What a step is to do. A dispatch keeps its own copy, so that a change to the config does not reach it. */
export const stepSpecSchema = z.object({
  name: z.string(),
  /** Null for a shell command. */
  role: z.string().nullable().default("worker"),
  run: z.string().optional(),
  prompt: z.string().default(""),
  /** Set on the steps of a plan, whose prompts are an agent's text and never templates. */
  title: z.string().optional(),
  agent: z.string().optional(),
  needs: z.array(z.string()).default([]),
  readOnly: z.boolean().default(false),
  retries: z.number().default(0),
  retryDelayMs: z.number().default(0),
  timeoutMs: z.number().optional(),
  cwd: z.string().default("."),
  onError: z.enum(["stop", "continue", "skip"]).default("stop"),
  verify: z
    .object({
      run: z.string().optional(),
      contains: z.string().optional(),
      file: z.string().optional(),
      sections: z.array(z.string()).optional(),
      /** An agent's name, or true for the auditor's. */
      reviewer: z.union([z.string(), z.literal(true)]).optional(),
    })
    .default({}),
});
export type StepSpec = z.infer<typeof stepSpecSchema>;

export const stepSchema = stepSpecSchema.extend({
  status: z.enum(["pending", "running", "done", "failed", "skipped", "blocked"]).default("pending"),
  output: z.string().nullable().default(null),
  error: z.string().nullable().default(null),
  /** The text that came with a `step` command. */
  note: z.string().nullable().default(null),
  /** `failures` counts failed tries since the last fresh start. `retried` counts all retries. */
  failures: z.number().default(0),
  retried: z.number().default(0),
  toolCalls: z.number().default(0),
  startedAt: z.number().nullable().default(null),
  endedAt: z.number().nullable().default(null),
  /** The step's attachments, kept until the work report has shown them. */
  files: z.array(z.object({ name: z.string(), text: z.string() })).default([]),
  /** The service appended this step, for rework or a follow-up. */
  added: z.boolean().default(false),
});
export type Step = z.infer<typeof stepSchema>;

/** Where the steps came from. A dispatch with the single default step has none. */
export const planSchema = z.object({
  /** The workflow's name, or null for a plan. */
  workflow: z.string().nullable(),
  why: z.string(),
  /** Whether a new or revised plan waits for `approve`. */
  approval: z.boolean().default(false),
  /** Whether the present plan has yet to get that approval. */
  unapproved: z.boolean().optional(),
  /** Whether its steps are to become sub-issues. */
  split: z.boolean().default(false),
});
export type Plan = z.infer<typeof planSchema>;

export const PLANNER = "planner";

export function newStep(spec: z.input<typeof stepSchema>): Step {
  return stepSchema.parse(spec);
}

/** Whether the steps that need this one may go on. */
export function isSettled({ status, onError }: Step): boolean {
  return status === "done" || status === "skipped" || (status === "failed" && onError !== "stop");
}

/** Whether any of the workflow or the plan itself is left, as opposed to what the service added. */
export function hasUnfinishedSteps(steps: Step[]): boolean {
  return steps.some((step) => !isSettled(step) && !step.added);
}

/** What the next run takes: the planner, or every read-only step that is ready, or one step that writes. */
export function readySteps(steps: Step[]): Step[] {
  const settled = new Set(steps.filter(isSettled).map(({ name }) => name));
  const ready = steps.filter(
    ({ status, needs }) =>
      (status === "pending" || status === "running") && needs.every((name) => settled.has(name)),
  );
  const planner = ready.find(({ role }) => role === PLANNER);
  if (planner) return [planner];
  const readers = ready.filter(({ readOnly }) => readOnly);
  return readers.length > 0 ? readers : ready.slice(0, 1);
}

/** The steps that this one needs, directly or not. */
export function ancestorsOf(steps: Pick<StepSpec, "name" | "needs">[], name: string): Set<string> {
  const found = new Set(steps.find((step) => step.name === name)?.needs);
  for (const ancestor of found)
    for (const need of steps.find((step) => step.name === ancestor)?.needs ?? []) found.add(need);
  return found;
}

export function dependsOn(steps: Step[], { name }: Step, other: string): boolean {
  return ancestorsOf(steps, name).has(other);
}

/** The steps without those of the planner itself. */
export function visibleSteps(steps: Step[]): Step[] {
  return steps.filter(({ role }) => role !== PLANNER);
}

/** The steps that could become sub-issues. Each must change files, since only a change can pass an audit. */
export function splittable(steps: Step[]): Step[] {
  return steps.filter(
    ({ role, readOnly, added, status }) => role !== null && !readOnly && !added && status !== "skipped",
  );
}

export function unusedName(steps: Step[], stem: string): string {
  let name = stem;
  for (let count = 2; steps.some((step) => step.name === name); count += 1) name = `${stem}-${count}`;
  return name;
}
