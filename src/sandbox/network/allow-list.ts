import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import {
  type Destination,
  destinationOf,
  formatDestination,
  isLoopback,
  parseDestination,
} from "../../config/destinations.js";

const WEB_PORTS = [80, 443];

export interface HostPort {
  /** Normalised by `parseDestination`. */
  host: string;
  port: number;
}

/** Decides which names and addresses are allowed, without resolving or connecting. */
export class AllowList {
  private readonly entries: Destination[];
  private readonly endpoints: HostPort[];

  /** `ownAddresses` are this machine's. A public one among them leads to the same servers as the loopback. */
  constructor(
    { allow, endpoints }: { allow: readonly string[]; endpoints: readonly string[] },
    private readonly ownAddresses: readonly string[] = [],
  ) {
    this.endpoints = endpoints.map((url) => destinationOf(new URL(url)));
    this.entries = [...allow.flatMap((entry) => parseDestination(entry) ?? []), ...this.endpoints];
  }

  /** The allowed ports on the host's loopback. */
  loopbackTargets(): HostPort[] {
    return this.entries.flatMap(({ host, port }) => (isLoopback(host) && port ? [{ host, port }] : []));
  }

  allowsName({ host, port }: HostPort): boolean {
    return this.entries.some(
      (entry) =>
        (entry.port === undefined ? WEB_PORTS.includes(port) : entry.port === port) && covers(entry, host),
    );
  }

  /** Checks an address that an allowed name resolved to, since a name's owner can point it anywhere. */
  allowsAddress(target: HostPort, address: string): boolean {
    if (isPublic(address) && !this.ownAddresses.includes(normalAddress(address))) return true;
    if (this.endpoints.some(({ host, port }) => host === target.host && port === target.port)) return true;
    return this.entries.some(
      (entry) => (entry.port ?? target.port) === target.port && covers(entry, normalAddress(address)),
    );
  }
}

/** The `network.allow` entry that would allow the target. */
export function entryFor({ host, port }: HostPort): string {
  return formatDestination({ host, port: WEB_PORTS.includes(port) && !isLoopback(host) ? undefined : port });
}

/** Converts an IPv4-mapped IPv6 address to IPv4. */
export function normalAddress(address: string): string {
  return ipaddr.process(address).toString();
}

function isPublic(address: string): boolean {
  return ipaddr.process(address).range() === "unicast";
}

function covers({ host: allowed, prefix }: Destination, host: string): boolean {
  if (allowed.startsWith("*.")) return host.endsWith(allowed.slice(1)) && !isIP(host);
  if (allowed === "localhost") return ["localhost", "127.0.0.1", "::1"].includes(host);
  if (host === "localhost") return allowed === "127.0.0.1" || allowed === "::1";
  if (!isIP(allowed) || !isIP(host)) return allowed === host;
  const [range, address] = [ipaddr.process(allowed), ipaddr.process(host)];
  // A CIDR range never covers the loopback, whose ports must be listed one by one.
  if (range.kind() !== address.kind() || (prefix !== undefined && leadsToLoopback(host))) return false;
  return address.match(range, prefix ?? range.toByteArray().length * 8);
}

export function leadsToLoopback(address: string): boolean {
  return ["loopback", "unspecified"].includes(ipaddr.process(address).range());
}
