import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import type { Logger } from "pino";
import { messageOf } from "../../common/errors.js";
import { shortenStart } from "../../common/text.js";
import type { Track } from "../../common/track.js";
import type { RepoConfig } from "../../config/schema/settings.js";
import { StageError } from "../../dispatch/stage-error.js";
import type { Checkout } from "../../git/checkout/checkout.js";
import { removeTree } from "../../sandbox/filesystem/scratch.js";
import type { NetworkAccess } from "../../sandbox/network/access.js";
import { SharedNetwork } from "../../sandbox/network/shared-network.js";
import { describeEnding, describeFailure, type RunUntrusted } from "../../sandbox/process.js";
import type { SetupResult } from "../setup.js";
import { postgresLaunch } from "./postgres.js";
import type { PresetAddress } from "./preset.js";
import { redisLaunch } from "./redis.js";
import { ServiceProcess } from "./service-process.js";

const READY_MS = 2 * 60_000;
const LOG_LENGTH = 2000;
const USUAL_PORTS = { postgres: 5432, redis: 6379 };

type Preset = keyof typeof USUAL_PORTS;
type CustomService = Exclude<RepoConfig["services"][string], Preset>;

export interface ServicesContext {
  run: RunUntrusted;
  repo: RepoConfig;
  network: NetworkAccess;
  /** Whether the sandbox can give runs a network of their own. */
  sealed: boolean;
  track: Track;
  deadlineMs: number;
  signal: AbortSignal;
  log: Logger;
}

/** What a process needs to use a checkout's services. */
export interface ServiceAccess {
  env: Record<string, string>;
  sharedNetwork?: SharedNetwork;
  /** A line about each service that has started, for a prompt. */
  descriptions: string[];
}

/** The services of one checkout. */
export class CheckoutServices {
  access: ServiceAccess = { env: {}, descriptions: [] };
  private readonly running = new Map<string, ServiceProcess>();
  private readonly homes: string[] = [];

  constructor(
    private readonly checkout: Checkout,
    private readonly context: ServicesContext,
  ) {}

  /** Runs a process beside the services. It fails if one of them has ended, since tests may skip without it. */
  readonly run: RunUntrusted = async (untrusted, signal) => {
    const { env, sharedNetwork } = this.access;
    const joined = { ...untrusted, env: { ...env, ...untrusted.env }, sharedNetwork };
    const result = await this.context.run(joined, signal);
    for (const [name, { result: lost }] of this.running) {
      if (!lost) continue;
      const ending = { kind: "lost-service", name, cause: describeEnding(lost.ending) } as const;
      const tail = `${result.tail}\nThe log of the service ${name} ended:\n${shortenStart(lost.tail, LOG_LENGTH)}`;
      return { ...result, ending, tail, networkTrouble: undefined };
    }
    return result;
  };

  /** Replaces any running services with fresh ones. Returns the failure of a custom one, which a change may cause. */
  async start(): Promise<SetupResult | null> {
    await this.stop();
    const { repo, sealed, network } = this.context;
    const services = Object.entries(repo.services);
    if (services.length > 0 && sealed && !network.open)
      this.access.sharedNetwork = await SharedNetwork.open();
    const counts = { postgres: 0, redis: 0 };
    for (const [name, service] of services) {
      if (typeof service === "string") await this.startPreset(name, service, counts[service]++);
    }
    for (const [name, service] of services) {
      const failure = typeof service === "object" && (await this.startCustom(name, service));
      if (failure) return failure;
    }
    return null;
  }

  async stop(): Promise<void> {
    const stopped = await Promise.allSettled([...this.running.values()].map((service) => service.stop()));
    this.running.clear();
    this.access.sharedNetwork?.close();
    this.access = { env: {}, descriptions: [] };
    await Promise.all(this.homes.splice(0).map(removeTree));
    for (const outcome of stopped) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** A preset sees nothing of the checkout, so its failure is always the machine's. */
  private async startPreset(name: string, preset: Preset, index: number): Promise<void> {
    const { run, log, signal } = this.context;
    const { sharedNetwork, env, descriptions } = this.access;
    const address = sharedNetwork ? { port: USUAL_PORTS[preset] + index } : await addressOnMachine();
    const finding =
      preset === "redis" ? redisLaunch(address, log) : postgresLaunch(address, this.checkout.mirror);
    const { readyLine, url, variables, ...launch } = await finding.catch((error: unknown) => {
      signal.throwIfAborted();
      const [cause, ...output] = messageOf(error).split("\n");
      const detail = `The service ${name} could not be started: ${cause}`;
      throw new StageError({ fault: "infrastructure", detail, output: output.join("\n") });
    });
    const home = await this.newHome();
    const command = { ...launch, cwd: home, home, writable: [], sharedNetwork };
    // On the machine's network, bubblewrap shares the loopback only with a run that asks for the network.
    const network = sharedNetwork ? undefined : this.context.network;
    const failure = await this.add(name, new ServiceProcess(run, { ...command, network }, readyLine));
    if (failure) {
      const detail = describeFailure(`The ${failure.name}`, failure);
      throw new StageError({ fault: "infrastructure", detail, output: failure.tail });
    }
    const ownVariable = `COUNTERSIGN_SERVICE_${name.toUpperCase().replaceAll("-", "_")}_URL`;
    const given = { ...(index === 0 && variables), [ownVariable]: url };
    Object.assign(env, given);
    const names = Object.keys(given).filter((variable) => !Object.hasOwn(this.context.repo.env, variable));
    descriptions.push(`${name}: ${preset} on 127.0.0.1:${address.port}. See ${names.join(", ")}.`);
  }

  /**
   * The checkout and its home are read-only to a custom service. Countersign reads and writes them between commands,
   * and a process that is still running could swap a path for a link or forge a test report.
   */
  private async startCustom(name: string, { run, ready }: CustomService): Promise<SetupResult | null> {
    const { checkout, context } = this;
    const { sharedNetwork, env, descriptions } = this.access;
    const command = {
      argv: ["sh", "-c", run],
      cwd: checkout.path,
      home: await this.newHome(),
      env: { CI: "true", ...env, ...context.repo.env },
      writable: [],
      readable: [checkout.path, checkout.home, checkout.objects, ...context.repo.mounts],
      sharedNetwork,
    } as const;
    const failure = await this.add(name, new ServiceProcess(context.run, command, ready));
    if (!failure) descriptions.push(`${name}: \`${run}\`. It is not restarted when you change its code.`);
    return failure;
  }

  private async add(name: string, service: ServiceProcess): Promise<SetupResult | null> {
    const { deadlineMs, signal, track } = this.context;
    this.running.set(name, service);
    const failure = await track(`starting service ${name}`, () =>
      service.waitUntilReady(Math.min(deadlineMs, READY_MS), signal),
    );
    if (failure) this.running.delete(name);
    return failure && { ...failure, name: `service ${name}` };
  }

  private async newHome(): Promise<string> {
    const home = await mkdtemp(join(dirname(this.checkout.path), "service-"));
    this.homes.push(home);
    return home;
  }
}

/** If another process takes the port first, the server fails to start. It is never mistaken for that process. */
async function addressOnMachine(): Promise<PresetAddress> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return { port, password: randomBytes(16).toString("hex") };
}
