import type { Usage } from "../../dispatch/model/usage.js";

/** One run's tokens, from a CLI's cumulative totals. Lower totals mean that it restarted its count. */
export function usageSince(earlier: Usage | undefined, totals: Usage): Usage {
  if (!earlier) return totals;
  const inputTokens = totals.inputTokens - earlier.inputTokens;
  const cachedTokens = totals.cachedTokens - earlier.cachedTokens;
  const outputTokens = totals.outputTokens - earlier.outputTokens;
  if (Math.min(inputTokens, cachedTokens, outputTokens) < 0) return totals;
  return { inputTokens, cachedTokens, outputTokens, usd: null };
}
