import { z } from "zod";
import { amount, ifPresent, someTexts, text, wholeNumber } from "./values.js";

const EMPTY = "This list is empty. Name at least one agent.";

/** One agent, or several of which the next takes over when one is out of service. */
const reliefSchema = z.union(
  [z.string(), z.array(z.string()).min(1, EMPTY)],
  ifPresent("Name an agent, or write a list of them."),
);

const auditorSchema = z.union(
  [
    z.string(),
    z.array(z.string()).min(1, EMPTY),
    z.strictObject({ panel: z.array(reliefSchema).min(1, EMPTY) }),
  ],
  ifPresent("Name an agent, write a list of them, or write { panel: [one, another] }."),
);

export const roles = { worker: reliefSchema.optional(), auditor: auditorSchema.optional() };

const tierSettingsSchema = z.strictObject({
  ...roles,
  /** For the first of the tier's workers. */
  model: text.optional(),
  labels: someTexts.optional(),
  /** The least estimate that belongs to this tier. */
  estimate: amount.optional(),
});
export type TierSettings = z.infer<typeof tierSettingsSchema>;

export const tiersSchema = z
  .strictObject({
    small: tierSettingsSchema.optional(),
    medium: tierSettingsSchema.optional(),
    large: tierSettingsSchema.optional(),
  })
  .prefault({});

const budgetSchema = z
  .strictObject(
    { usd: amount.optional(), tokens: wholeNumber(0).optional() },
    {
      error: ({ code }) =>
        code === "invalid_type" ? "Write { usd: 10 } or { tokens: 1000000 }." : undefined,
    },
  )
  .prefault({});
export type Budget = z.infer<typeof budgetSchema>;

export const budgetsSchema = z.strictObject({ dispatch: budgetSchema, day: budgetSchema }).prefault({});

/** `Size: L` and `size/l` are one tier label. */
export function plainLabel(label: string): string {
  return label.toLowerCase().replace(/\s*[:/]\s*/, ":");
}
