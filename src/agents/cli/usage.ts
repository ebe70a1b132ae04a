import { z } from "zod";
import type { Usage } from "../../dispatch/model/usage.js";
import type { AgentRequest, AgentResult } from "../agent.js";

export const tokenCount = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER);

/** For a CLI that reports no cost, and whose `input` includes the cached tokens. */
export function tokenUsage(input: number, cachedTokens: number, outputTokens: number): Usage {
  return { inputTokens: Math.max(input - cachedTokens, 0), cachedTokens, outputTokens, usd: null };
}

/** Stores cumulative usage on the session. A run that reported none keeps the earlier totals. */
export function withTotals(
  result: AgentResult,
  reported: Usage | undefined,
  { resume }: AgentRequest,
): AgentResult {
  const { session } = result;
  const totals = reported ?? (session?.id === resume?.id ? resume?.totals : undefined);
  return session && totals ? { ...result, session: { ...session, totals } } : result;
}

/** One run's tokens, from a CLI's cumulative totals. Lower totals mean that it restarted its count. */
export function usageSince(earlier: Usage | undefined, totals: Usage): Usage {
  if (!earlier) return totals;
  const inputTokens = totals.inputTokens - earlier.inputTokens;
  const cachedTokens = totals.cachedTokens - earlier.cachedTokens;
  const outputTokens = totals.outputTokens - earlier.outputTokens;
  if (Math.min(inputTokens, cachedTokens, outputTokens) < 0) return totals;
  return { inputTokens, cachedTokens, outputTokens, usd: null };
}
