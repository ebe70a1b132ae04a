import { formatDuration as upToHours } from "../common/units.js";

export const UNKNOWN = "–";

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function formatUsd(usd: number): string {
  return usd.toLocaleString("en", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: usd >= 100 ? 0 : 2,
  });
}

/** Some agents do not say what they cost, and then only a floor is known. */
export function formatCost(usd: number | null, atLeast: number): string {
  if (usd !== null) return formatUsd(usd);
  return atLeast > 0 ? `≥ ${formatUsd(atLeast)}` : "Unknown";
}

export function formatPercent(rate: number): string {
  return `${Math.round(rate * 100)}%`;
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 950) return `${(Math.max(ms, 100) / 1000).toFixed(1)}s`;
  const hours = Math.round(ms / 3_600_000);
  if (ms >= 24 * 3_600_000) return `${Math.floor(hours / 24)}d${hours % 24 ? ` ${hours % 24}h` : ""}`;
  return ms > 0 ? upToHours(Math.max(ms, 1000)) : "0s";
}

export function formatAge(time: string): string {
  const ms = Date.now() - Date.parse(time);
  return ms < 60_000 ? "just now" : `${formatDuration(ms).split(" ")[0]} ago`;
}

/** `attempts_exhausted` as "Attempts exhausted". */
export function inWords(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replace(/[_-]/g, " ");
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** Null for anything but an absolute http or https address. */
export function webAddress(text: string | null): string | null {
  if (text === null || !URL.canParse(text)) return null;
  const { protocol, href } = new URL(text);
  return protocol === "https:" || protocol === "http:" ? href : null;
}
