import { isIP } from "node:net";
import { domainToASCII } from "node:url";

/** One entry of an allow-list. */
export interface Destination {
  /** A name in lower case, `*.` and a domain, or an address. */
  host: string;
  /** Makes an address a range. */
  prefix?: number;
  port?: number;
}

const ENTRY =
  /^(?:\[(?<v6>[\da-f:.]+)\]|(?<other>[^\s:/[\]@]+))(?:\/(?<prefix>\d{1,3}))?(?::(?<port>\d{1,5}))?$/i;
const NAME = /^(?:[\w-]{1,63}\.)*[\w-]{1,63}$/;
const LONGEST_NAME = 253;

/** Null unless it is a name, `*.domain`, an address or a range, each with or without a port. */
export function parseDestination(entry: string): Destination | null {
  // An IPv6 address needs its brackets only before a port.
  const bare = /^([\da-f:.]+)(\/\d+)?$/i.exec(entry);
  const written = bare?.[1] && isIP(bare[1]) === 6 ? `[${bare[1]}]${bare[2] ?? ""}` : entry;
  const { v6, other = "", prefix, port } = ENTRY.exec(written)?.groups ?? {};
  const isWildcard = other.startsWith("*.");
  const host = canonicalHost(v6 ?? other.slice(isWildcard ? 2 : 0));
  if (host === null || (isWildcard && isIP(host)) || Number(port) < 1 || Number(port) > 65_535) return null;
  if (prefix !== undefined && (!isIP(host) || Number(prefix) > (isIP(host) === 4 ? 32 : 128))) return null;
  return {
    host: isWildcard ? `*.${host}` : host,
    ...(prefix !== undefined && { prefix: Number(prefix) }),
    ...(port !== undefined && { port: Number(port) }),
  };
}

/** One spelling for each host: `2130706433` is 127.0.0.1, and `Example.COM.` is example.com. Null if it is none. */
function canonicalHost(written: string): string | null {
  const bare = written.replace(/^\[(.*)\]$/, "$1");
  if (isIP(bare) === 6) return domainToASCII(`[${bare}]`).slice(1, -1) || null;
  const host = /[\s/\\?#@:]/.test(bare) ? "" : domainToASCII(bare).replace(/\.$/, "");
  return host.length <= LONGEST_NAME && NAME.test(host) ? host : null;
}

export function destinationOf(url: URL): { host: string; port: number } {
  return {
    host: canonicalHost(url.hostname) ?? url.hostname,
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}

export function formatDestination({ host, port }: Destination): string {
  if (port === undefined) return host;
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}
