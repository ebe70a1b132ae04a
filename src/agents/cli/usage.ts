import type { Usage } from "../../dispatch/model/usage.js";
import type { AgentRequest, AgentResult } from "../agent.js";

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
