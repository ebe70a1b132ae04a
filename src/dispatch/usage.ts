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
  /** What the agent had counted by the end of the last run, for one that counts on from there. */
  totals: usageSchema.optional(),
});
export type AgentSession = z.infer<typeof agentSessionSchema>;
