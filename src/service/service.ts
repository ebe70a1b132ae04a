import { join } from "node:path";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Environment } from "../agents/cli/program.js";
import { messageOf, PermanentError, SetupError } from "../common/errors.js";
import { LiveConfig } from "../config/live.js";
import type { Config } from "../config/schema/settings.js";
import { agentsInUse, unpricedAgents } from "../config/validation/agents.js";
import { createDispatcher } from "../engine/dispatcher.js";
import { startEngine } from "../engine/engine.js";
import { Metrics } from "../engine/metrics.js";
import { Recovery } from "../engine/recovery/recovery.js";
import type { Services } from "../engine/services.js";
import { startHeartbeat } from "../engine/sweeps/heartbeat.js";
import { sweepTrackers } from "../engine/sweeps/sweeps.js";
import { checkGit } from "../git/version.js";
import { createServer } from "../http/server.js";
import { connectPlatforms } from "../platforms/connections.js";
import { lockFolder } from "../redis-server/folder-lock.js";
import { redactorFor } from "../secrets/redact.js";
import { createStageDeps, type StageDepsFor } from "../stages/deps.js";
import { storedApiToken } from "../store/api-token.js";
import { checkFormat } from "../store/format.js";
import { riskySettings } from "../store/health.js";
import { createQueues } from "../store/queues/queues.js";
import { createSharedState } from "../store/redis-shared-state.js";
import { Closers } from "./closers.js";
import { openRedis } from "./redis.js";
import { reloadOnChange } from "./reload.js";
import { createTools, sandboxFor, type Tools } from "./tools.js";

// The composition root: the one place where the parts are put together.

export const ROLES = ["all", "web", "worker"] as const;

export interface ServiceOptions {
  role: (typeof ROLES)[number];
  /** Where agents' programs and keys are looked for. */
  environment: Environment;
  log: Logger;
  /** Reads the config again. With it, the service follows changes to its files. */
  reload?: () => Promise<Config>;
}

export interface Service {
  url: string;
  stop(): Promise<void>;
}

const SHORTEST_SAFE_TOKEN = 20;
/** Long enough for one of two services that start together to win. */
const LOCK_WAIT_MS = 1000;
const TRACKER_CHECK_MS = 10_000;

export async function startService(live: LiveConfig, options: ServiceOptions): Promise<Service> {
  const closers = new Closers();
  try {
    return { url: await start(live, options, closers), stop: () => closers.close() };
  } catch (error) {
    await closers.close();
    throw error;
  }
}

/** Gives a command the store and the dispatcher, with or without a running service. */
export async function withServices<T>(
  config: Config,
  log: Logger,
  use: (services: Services) => Promise<T>,
): Promise<T> {
  const closers = new Closers();
  try {
    const connect = await openRedis(config, "visitor", closers, log);
    const redis = await connect("patient");
    await checkFormat(redis);
    return await use(await createServices(new LiveConfig(config), redis, closers, log));
  } finally {
    await closers.close();
  }
}

export async function apiTokenOf({ config, redis }: Pick<Services, "config" | "redis">): Promise<string> {
  return config.server.token ?? storedApiToken(redis);
}

async function start(live: LiveConfig, options: ServiceOptions, closers: Closers): Promise<string> {
  const { role, log } = options;
  const config = live.current;
  if (role !== "all" && config.redis === undefined) {
    throw new SetupError(`A ${role} node shares its work through Redis. Set \`redis\`, or leave out --role.`);
  }
  // A web node runs no git, and keeps nothing on disk.
  if (role !== "web") {
    await checkGit();
    await claimDataDir(config.dataDir, closers);
  }
  const tools =
    role === "web" ? null : await createTools(live, await sandboxFor(config), agentsInUse(config), options);
  const connect = await openRedis(config, "owner", closers, log);

  // A Redis that is slow for a moment must not stop the start.
  const redis = await connect("patient");
  await checkFormat(redis);
  for (const warning of await riskySettings(redis)) log.warn(warning);
  const token = await apiTokenOf({ config, redis });
  if (token.length < SHORTEST_SAFE_TOKEN)
    log.warn("server.token is short enough to guess. Use 20 random characters or more, or leave it out.");
  const web = await createServices(live, await connect("impatient"), closers, log);
  const server = await createServer(web, { token, web: role !== "worker" });
  if (tools) {
    const services = await createServices(live, redis, closers, log, web.metrics);
    await checkTrackers(services);
    await sweepTrackers(services, AbortSignal.timeout(TRACKER_CHECK_MS));
    for (const agent of unpricedAgents(config)) {
      log.warn(
        { agent },
        "a budget in dollars counts this agent only if it reports its cost; give it `prices`",
      );
    }
    const engine = await startEngine(services, stageDepsOf(tools, services), () => connect("patient"));
    closers.add(() => engine.stop());
  }

  if (options.reload) closers.add(reloadOnChange(live, web, options.reload, tools));
  closers.add(() => server.close());
  const { host, port } = config.server;
  const url = await server.listen({ host, port }).catch((error: unknown) => {
    throw new SetupError(
      `Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another with --port.`,
    );
  });
  tools?.forbid(url);
  closers.add(startHeartbeat(web, role));
  log.info({ url, role }, "listening");
  return url;
}

/** A node deletes the checkouts and mirrors that it is not using, so two nodes cannot share the folder. */
async function claimDataDir(dataDir: string, closers: Closers): Promise<void> {
  const lock = await lockFolder(join(dataDir, "lock"), LOCK_WAIT_MS).catch((error: unknown) => {
    throw new SetupError(
      `Cannot use ${dataDir}: ${messageOf(error)}. Fix that, or choose another \`dataDir\`.`,
    );
  });
  if (!lock) {
    throw new SetupError(
      `Another Countersign service is using ${dataDir}. Stop it, or give this one its own \`dataDir\`.`,
    );
  }
  closers.add(() => lock.release());
}

export async function createServices(
  live: LiveConfig,
  redis: Redis,
  closers: Closers,
  log: Logger,
  metrics = new Metrics(),
): Promise<Services> {
  const queues = createQueues(redis, log);
  closers.add(() => queues.close());
  const shared = createSharedState(redis, { lockMs: live.current.limits.lease });
  const currentConfig = (): Config => live.current;
  const platforms = await connectPlatforms(currentConfig, { redis: () => redis, shared, log });
  const parts = { redis, shared, queues, platforms, log };
  const dispatcher = createDispatcher({ ...parts, currentConfig });
  const recovery = new Recovery({ ...parts, dispatcher });
  return {
    ...parts,
    metrics,
    dispatcher,
    recovery,
    redact: redactorFor(live),
    get config() {
      return live.current;
    },
  };
}

/** Check results are cached in Redis, so that all nodes share them. */
export function stageDepsOf(tools: Tools, services: Services): StageDepsFor {
  return createStageDeps(
    services.config.dataDir,
    (config) => ({ ...tools.depsFor(config), cache: services.shared }),
    services,
  );
}

/** Credentials that are refused stop the start. A tracker that is merely down does not. */
async function checkTrackers({ platforms, log }: Services): Promise<void> {
  for (const [name, tracker] of Object.entries(platforms.trackers)) {
    try {
      if (tracker)
        log.info({ tracker: name }, await tracker.describeSetup(AbortSignal.timeout(TRACKER_CHECK_MS)));
    } catch (error) {
      if (error instanceof PermanentError)
        throw new SetupError(`${error.message} Check \`${name}\` in the config.`);
      log.warn({ err: error, tracker: name }, "could not reach a tracker; starting anyway");
    }
  }
}
