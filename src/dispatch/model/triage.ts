import { z } from "zod";

export const tierSchema = z.enum(["small", "medium", "large"]);
export type Tier = z.infer<typeof tierSchema>;

/** Most pressing first. */
export const urgencySchema = z.enum(["urgent", "high", "normal", "low"]);

export const triageSchema = z.object({ tier: tierSchema, tierUp: z.boolean(), urgency: urgencySchema });
export type Triage = z.infer<typeof triageSchema>;

export const UNTRIAGED: Triage = { tier: "medium", tierUp: false, urgency: "normal" };

/** With `tierUp`, each rework is one tier higher than the attempt before. */
export function tierOf({ triage, attempt }: { triage: Triage; attempt: number }): Tier {
  const tiers = tierSchema.options;
  return tiers[tiers.indexOf(triage.tier) + (triage.tierUp ? attempt - 1 : 0)] ?? "large";
}
