import type { Usage } from "../../dispatch/model/usage.js";
import type { AgentRequest, AgentResult } from "../agent.js";

/** For a CLI that counts on through a resumed session. A run that told no totals keeps the earlier ones. */
export function withTotals(
  result: AgentResult,
  told: Usage | undefined,
  { resume }: AgentRequest,
): AgentResult {
  const { session } = result;
  const totals = told ?? (session?.id === resume?.id ? resume?.totals : undefined);
  return session && totals ? { ...result, session: { ...session, totals } } : result;
}
