import type { ChildProcess } from "node:child_process";
import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { LOWEST_LOOPBACK_PORT } from "../../config/schema/network.js";
import { allowLine, type RefusedHost, withRefused } from "../../dispatch/model/refused-hosts.js";
import { createRedactor } from "../../secrets/redact.js";
import { type NetworkAccess, registriesIn } from "./access.js";
import type { HostPort } from "./allow-list.js";
import { Bridge, type BridgeListener } from "./bridge.js";
import { type FailedConnections, watchFailedConnections } from "./failed-connections.js";
import { PROXY_ADDRESS, withGatewayAsProxy } from "./proxy-variables.js";
import { createProxy, splice } from "./proxy.js";
import { findRegistries, type Registries } from "./registries.js";
import { HostRefusedError, type Resolve, Router } from "./router.js";
import { openTunnel, type UpstreamRoute } from "./upstream.js";

/** Matched by prefix, since an application's variables can look similar, as in `SEARCH_INDEX_URL`. */
const PACKAGE_MANAGER =
  /^(?:(?:npm|pnpm|yarn|bun|corepack|jsr|pip|pipenv|uv|poetry|pdm|cargo|maven|mvnw|gradle|bundle|hex|nuget)_|GOPROXY$)/i;

/** One run's use of the gateway. */
export interface GatewaySession {
  /** The run's whole environment. */
  env: Record<string, string>;
  /** Goes between the sandbox's command and the program. */
  prefix: string[];
  attach(child: ChildProcess): void;
  /** Closes the run's connections. Returns a description of what it could not reach, if anything. */
  close(): string | undefined;
}

/** Read again for each run, since the config can be reloaded. */
interface ServiceFacts {
  /** The URLs of the service and its Redis. */
  urls: string[];
  secrets: readonly string[];
}

/** The only route out of a run's isolated network. */
export class Gateway {
  private registries: Promise<Registries> | undefined;

  constructor(
    private readonly service: () => ServiceFacts = () => ({ urls: [], secrets: [] }),
    private readonly resolve?: Resolve,
  ) {}

  /** Querying the package managers is slow. Call this early to spare the first run the wait. */
  warmUp(): Promise<Registries> {
    return (this.registries ??= findRegistries());
  }

  /** `env` is what the run would get on an open network. It may name mirrors and a proxy. */
  async open(access: NetworkAccess, env: Readonly<Record<string, string>>): Promise<GatewaySession> {
    const { hosts, mirrors } = await this.warmUp();
    const { urls, secrets } = this.service();
    const named = Object.entries(env).flatMap(([name, value]) => registriesInVariable(name, value));
    const allow = [...hosts, ...access.allow];
    const endpoints = [...mirrors, ...named, ...access.endpoints];
    const router = new Router({ allow, endpoints, forbidden: urls, env }, this.resolve);
    const ended = new AbortController();
    setMaxListeners(0, ended.signal);
    let refused: RefusedHost[] = [];
    let unreached: string | undefined;

    const routeTo = (target: HostPort, secure: boolean): Promise<UpstreamRoute> =>
      router.routeTo(target, secure).catch((error: unknown) => {
        if (error instanceof HostRefusedError) {
          const safe = withoutSecrets(error.refused, secrets);
          refused = withRefused(refused, [safe]);
          access.onRefused?.(safe);
        } else unreached ??= withoutSecrets({ host: target.host, entry: null }, secrets).host;
        throw error;
      });
    const passOn = (target: HostPort, client: Socket): void =>
      void routeTo(target, true)
        .then((route) => openTunnel(route, ended.signal, client))
        .then(
          (upstream) => splice(client, upstream),
          () => client.resetAndDestroy(),
        );

    const proxy = createProxy(routeTo, ended.signal);
    const bridge = new Bridge([
      { ...PROXY_ADDRESS, onConnection: (socket) => void proxy.emit("connection", socket) },
      ...loopbackListeners(router.list.loopbackTargets(), passOn),
    ]);
    let failed: (() => FailedConnections) | undefined;
    return {
      env: withGatewayAsProxy(env),
      prefix: bridge.prefix,
      attach: (child) => bridge.attach(child, () => (failed ??= watchFailedConnections(child.pid ?? 0))),
      close() {
        ended.abort();
        bridge.close();
        return describeProblems(refused, unreached, failed?.());
      },
    };
  }
}

/** The run chooses these host names, which are posted on the issue. They are already in lower case. */
function withoutSecrets(refused: RefusedHost, secrets: readonly string[]): RefusedHost {
  const host = createRedactor(secrets.map((secret) => secret.toLowerCase()))(refused.host);
  return host === refused.host ? refused : { host, entry: host };
}

/** Such as `PIP_INDEX_URL`, `npm_config_registry` or `CARGO_REGISTRIES_CORP_INDEX`. */
function registriesInVariable(name: string, value: string): string[] {
  const isRegistry = PACKAGE_MANAGER.test(name) && /registr|index|find_links|mirror|proxy|repo/i.test(name);
  return isRegistry
    ? registriesIn(`registry=${value.replace(/(?:^|\s)(?:sparse\+|[\w-]+=)/g, " ").trim()}`)
    : [];
}

/** One listener for each address. `localhost` listens on both IPv4 and IPv6, and forwards to whichever answers. */
function loopbackListeners(
  targets: HostPort[],
  passOn: (target: HostPort, client: Socket) => void,
): BridgeListener[] {
  const listeners = targets
    .filter(({ port }) => port >= LOWEST_LOOPBACK_PORT && port !== PROXY_ADDRESS.port)
    .flatMap((target) =>
      (target.host === "localhost" ? ["127.0.0.1", "::1"] : [target.host]).map((host): BridgeListener => ({
        host,
        port: target.port,
        onConnection: (client) => passOn(target, client),
      })),
    );
  return [...new Map(listeners.map((one) => [`${one.host} ${one.port}`, one])).values()];
}

function describeProblems(
  refused: RefusedHost[],
  unreached: string | undefined,
  failed: FailedConnections | undefined,
): string | undefined {
  const line = allowLine(refused);
  const sentences = [
    refused.length > 0 && `It may not connect to ${refused.map(({ host }) => host).join(", ")}.`,
    line && `To allow that, add to countersign.yaml: \`${line}\`.`,
    unreached &&
      `${unreached} is allowed, but the service could not reach it. Check the service's DNS and proxy settings.`,
    failed?.bypassed &&
      "It tried to reach the network without the proxy in HTTPS_PROXY, which only `network: open` allows.",
    failed?.closedPort &&
      "It tried a loopback port that was closed. A run has a loopback of its own. If it needs a server, add that to the repo's `services`, or name the machine's port in `network.allow`, such as 127.0.0.1:5432.",
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}
