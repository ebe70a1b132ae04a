import type { Spend } from "../../dispatch/model/usage.js";

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.01 ? `$${usd.toFixed(4)}` : `$${usd.toFixed(2)}`;
}

export function formatTokens(tokens: number): string {
  return `${tokens.toLocaleString("en-US")} tokens`;
}

/** An unknown amount is shown as "unknown", never as zero. */
export function describeSpend({ usd, tokens, usdKnown, tokensKnown }: Spend): string {
  const cost = usdKnown ? formatUsd(usd) : usd > 0 ? `unknown, but at least ${formatUsd(usd)}` : "unknown";
  return tokens > 0 ? `${cost} (${tokensKnown ? "" : "at least "}${formatTokens(tokens)})` : cost;
}

export function costLine({ spent }: { spent: Spend }): string {
  return `Cost so far: ${describeSpend(spent)}.`;
}
