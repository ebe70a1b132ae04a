import { z } from "zod";

export const usageSchema = z.object({
  /** Not counting those read from a cache. */
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  /** Null where the agent does not say. */
  usd: z.number().nullable(),
});
export type Usage = z.infer<typeof usageSchema>;

export const agentSessionSchema = z.object({
  id: z.string(),
  /** The totals at the end of the last run, for an agent that reports cumulative usage. */
  totals: usageSchema.optional(),
});
export type AgentSession = z.infer<typeof agentSessionSchema>;

export const spendSchema = z.object({
  usd: z.number(),
  tokens: z.number(),
  /** False once any run has not reported its usage. The figure is then a lower bound. */
  usdKnown: z.boolean(),
  tokensKnown: z.boolean(),
});
export type Spend = z.infer<typeof spendSchema>;

export const NOTHING_SPENT: Spend = { usd: 0, tokens: 0, usdKnown: true, tokensKnown: true };
