import type { Prices } from "../../config/schema/agents.js";
import type { Budget } from "../../config/schema/roles.js";
import type { Config } from "../../config/schema/settings.js";
import type { Spend, Usage } from "../../dispatch/model/usage.js";
import { formatTokens, formatUsd } from "../../messages/sections/spend.js";
import type { Balance } from "../../store/capacity/ledger.js";

export interface Overrun {
  scope: keyof Balance;
  detail: string;
}

const OWNERS = { dispatch: "This issue has used", day: "Today (UTC), all issues together have used" };

export function overrunOf(budgets: Config["budgets"], balance: Balance): Overrun | null {
  for (const scope of ["dispatch", "day"] as const) {
    const figures = figuresOver(budgets[scope], balance[scope]);
    if (figures) return { scope, detail: `${OWNERS[scope]} ${figures}.` };
  }
  return null;
}

export function usdLeft(budgets: Config["budgets"], balance: Balance): number | undefined {
  const left = Math.min(
    ...(["dispatch", "day"] as const).map((scope) => (budgets[scope].usd ?? Infinity) - balance[scope].usd),
  );
  return Number.isFinite(left) ? left : undefined;
}

/** The agent's reported cost or, if it gave none, the cost at the configured prices. */
export function costOf(
  { usd, inputTokens, cachedTokens, outputTokens }: Usage,
  prices: Prices | undefined,
): number | null {
  if (usd !== null || !prices) return usd;
  return (
    (inputTokens * prices.input +
      cachedTokens * (prices.cached ?? prices.input) +
      outputTokens * prices.output) /
    1e6
  );
}

function figuresOver({ usd, tokens }: Budget, spent: Spend): string | null {
  if (usd !== undefined && spent.usd >= usd)
    return `${formatUsd(spent.usd)} of a budget of ${formatUsd(usd)}`;
  if (tokens === undefined || spent.tokens < tokens) return null;
  return `${formatTokens(spent.tokens)} of a budget of ${formatTokens(tokens)}`;
}
