import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import { destinationOf } from "../../config/destinations.js";
import type { RefusedHost } from "../../dispatch/model/refused-hosts.js";
import { AllowList, entryFor, type HostPort, leadsToLoopback, normalAddress } from "./allow-list.js";
import { proxyFor, type UpstreamRoute } from "./upstream.js";

const REDIS_PORT = 6379;

export class HostRefusedError extends Error {
  override name = "Refused";

  constructor(readonly refused: RefusedHost) {
    super(`Countersign does not let this run reach ${refused.host}`);
  }
}

export interface RouterRules {
  allow: readonly string[];
  endpoints: readonly string[];
  /** The URLs of the service itself and of its Redis, which no entry allows. */
  forbidden: readonly string[];
  /** The variables that may name the operator's proxy. */
  env: Readonly<Record<string, string>>;
}

export type Resolve = (host: string) => Promise<string[]>;

/** Decides, for one run, whether and how each connection is made. */
export class Router {
  private readonly ownAddresses = Object.values(networkInterfaces()).flatMap((ones = []) =>
    ones.map(({ address }) => normalAddress(address)),
  );
  readonly list: AllowList;

  constructor(
    private readonly rules: RouterRules,
    private readonly resolve: Resolve = addressesOf,
  ) {
    this.list = new AllowList(rules, this.ownAddresses);
  }

  /** The route pins the checked addresses, so that a second DNS lookup cannot return others. */
  async routeTo(target: HostPort, secure: boolean): Promise<UpstreamRoute> {
    const host = entryFor(target);
    const isListed = this.list.allowsName(target);
    const proxy = proxyFor(target, secure, this.rules.env);
    // Never resolve an unlisted name, since the DNS query itself could leak data.
    const isLocal = target.host === "localhost" || /^[\d.]+$|:/.test(target.host);
    const found = isListed || isLocal ? await this.lookUp(target.host, proxy !== null) : [];
    if (await this.isForbidden(target, found)) throw new HostRefusedError({ host, entry: null });
    if (!isListed) throw new HostRefusedError({ host, entry: host });
    const addresses = found.filter((address) => this.list.allowsAddress(target, address));
    // A proxy picks the address itself, so all must be allowed.
    const isRefused = proxy ? addresses.length < found.length : addresses.length === 0;
    if (!isRefused) return { ...target, addresses, proxy };
    const other = normalAddress(found.find((address) => !addresses.includes(address)) ?? target.host);
    throw new HostRefusedError({ host, entry: entryFor({ host: other, port: target.port }) });
  }

  /** Behind a proxy, the machine often cannot resolve outside names at all. */
  private async lookUp(host: string, hasProxy: boolean): Promise<string[]> {
    try {
      return await this.resolve(host);
    } catch (error) {
      if (hasProxy) return [];
      throw error;
    }
  }

  private async isForbidden({ host, port }: HostPort, addresses: string[]): Promise<boolean> {
    const machineOf = (address: string): string =>
      leadsToLoopback(address) || this.ownAddresses.includes(normalAddress(address))
        ? "here"
        : normalAddress(address);
    for (const url of this.rules.forbidden.map((text) => new URL(text))) {
      const own = destinationOf(url);
      if (port !== (url.protocol.startsWith("redis") && !url.port ? REDIS_PORT : own.port)) continue;
      if (own.host === host) return true;
      const theirs = (await this.lookUp(own.host, true)).map(machineOf);
      if (addresses.some((address) => theirs.includes(machineOf(address)))) return true;
    }
    return false;
  }
}

async function addressesOf(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}
