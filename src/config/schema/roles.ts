import { z } from "zod";
import { amount, ifPresent, someTexts, text, wholeNumber } from "./values.js";

const EMPTY_LIST = "This list is empty. Name at least one agent.";

/** One agent, or a list in which the next takes over when one is out of service. */
const agentListSchema = z.union(
  [z.string(), z.array(z.string()).min(1, EMPTY_LIST)],
  ifPresent("Name an agent, or write a list of them."),
);

const auditorSchema = z.union(
  [
    ...agentListSchema.options,
    z.strictObject({
      panel: z
        .array(agentListSchema)
        .min(1, EMPTY_LIST)
        .describe(
          "Auditors that run in turn and must all pass. Each entry may be a list in order of preference.",
        ),
    }),
  ],
  ifPresent("Name an agent, write a list of them, or write { panel: [one, another] }."),
);

export const roles = {
  worker: agentListSchema
    .optional()
    .describe(
      "The agent that does the work, or a list in order of preference. Needed at the top level if there are several agents.",
    ),
  auditor: auditorSchema
    .optional()
    .describe(
      "The agent that audits, a list in order of preference, or a panel. Needed at the top level if there are several agents.",
    ),
};

export const examinerSchema = agentListSchema
  .optional()
  .describe(
    "The agent that writes tests from the task alone, or a list in order of preference. It costs one more run for each version of a task. Without it there is no exam.",
  );

const tierSettingsSchema = z.strictObject({
  ...roles,
  model: text.optional().describe("The model for the first of this tier's workers."),
  labels: someTexts
    .optional()
    .describe(
      "The labels that select this tier. Default for `large`: `large`, `tier:large`, `size:large` and `size:l`, and likewise for the others.",
    ),
  estimate: amount
    .optional()
    .describe("The lowest estimate in this tier. Default: 0 for `small`, 3 for `medium` and 8 for `large`."),
});
export type TierSettings = z.infer<typeof tierSettingsSchema>;

export const tiersSchema = z
  .strictObject({
    small: tierSettingsSchema.optional().describe("Settings for small issues."),
    medium: tierSettingsSchema.optional().describe("Settings for medium issues."),
    large: tierSettingsSchema.optional().describe("Settings for large issues."),
  })
  .prefault({});

const budgetSchema = z
  .strictObject(
    {
      usd: amount.optional().describe("The limit in dollars. Only known costs count."),
      tokens: wholeNumber(0)
        .optional()
        .describe("The limit in tokens: input, cached input and output together."),
    },
    {
      error: ({ code }) =>
        code === "invalid_type" ? "Write { usd: 10 } or { tokens: 1000000 }." : undefined,
    },
  )
  .prefault({});
export type Budget = z.infer<typeof budgetSchema>;

export const budgetsSchema = z
  .strictObject({
    dispatch: budgetSchema.describe("The most that one issue may use, over all its rounds."),
    day: budgetSchema.describe("The most that all issues together may use in one UTC day."),
  })
  .prefault({});

/** Normalises a tier label, so that `Size: L` and `size/l` match. */
export function normaliseLabel(label: string): string {
  return label.toLowerCase().replace(/\s*[:/]\s*/, ":");
}
