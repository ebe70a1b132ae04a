import { isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import ipaddr from "ipaddr.js";

/** X-Forwarded-For is read only from these addresses, where a reverse proxy may be. */
const PRIVATE_RANGES = ["loopback", "private", "carrierGradeNat", "uniqueLocal"];

/**
 * Tells clients apart for the throttle, and grants nothing. A proxy adds the address that it saw at the end of
 * X-Forwarded-For. Without a proxy, a client can forge it, but still meets the limit on all clients together.
 */
export function clientOf({ ip, headers }: Pick<FastifyRequest, "ip" | "headers">): string {
  const last = String(headers["x-forwarded-for"]).split(",").at(-1) ?? "";
  const forwarded = last.trim().replace(/^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  const isProxied =
    isIP(forwarded) !== 0 && ipaddr.isValid(ip) && PRIVATE_RANGES.includes(ipaddr.process(ip).range());
  // The prefix keeps a forged header from using up the guesses of a client that connects directly.
  return isProxied ? `forwarded:${networkOf(forwarded)}` : networkOf(ip);
}

/** One IPv6 subscriber has a whole /64 to choose from. */
function networkOf(address: string): string {
  if (isIP(address) !== 6) return address;
  const mapped = /^::ffff:([\d.]+)$/i.exec(address)?.[1];
  if (mapped) return mapped;
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0"), ...tail];
  const prefix = groups.slice(0, 4).map((group) => Number.parseInt(group, 16).toString(16));
  return `${prefix.join(":")}::/64`;
}
