import type { Usage } from "../../dispatch/model/usage.js";

/** One run's tokens, for a CLI that counts from the start of the session. Totals that fell were counted afresh. */
export function usageSince(earlier: Usage | undefined, totals: Usage): Usage {
  if (!earlier) return totals;
  const inputTokens = totals.inputTokens - earlier.inputTokens;
  const cachedTokens = totals.cachedTokens - earlier.cachedTokens;
  const outputTokens = totals.outputTokens - earlier.outputTokens;
  if (Math.min(inputTokens, cachedTokens, outputTokens) < 0) return totals;
  return { inputTokens, cachedTokens, outputTokens, usd: null };
}
