import type { Redis } from "ioredis";
import {
  diagnoseSafely,
  type Diagnosis,
  failureFrom,
  ok,
  skipped,
  warning,
} from "../../../common/diagnosis.js";
import { messageOf } from "../../../common/errors.js";
import { OLDEST_REDIS } from "../../../common/version.js";
import { setUpIn, valueFor } from "../../../config/platforms.js";
import { reposOn } from "../../../platforms/connections.js";
import { PLATFORMS } from "../../../platforms/registry.js";
import { Closers } from "../../../service/closers.js";
import { openRedis } from "../../../service/redis.js";
import { checkFormat } from "../../../store/format.js";
import { readServerInfo, riskySettings, whyRedisCannotWrite } from "../../../store/health.js";
import { createSharedState } from "../../../store/redis-shared-state.js";
import type { SharedState } from "../../../store/shared-state.js";
import type { DoctorContext } from "../context.js";
import { diagnoseIntake } from "./intake.js";
import { noteRecentRefusals } from "./network.js";

const REDIS_FIX = "Start Redis, or correct `redis` in the config.";

/** The checks that need Redis run together, so that an embedded server is soon free for the service again. */
export async function diagnoseStore(context: DoctorContext, shared: SharedState): Promise<Diagnosis[]> {
  const { config, log } = context;
  const closers = new Closers();
  let redis: Redis | undefined;
  try {
    const found = await diagnoseSafely("Redis", REDIS_FIX, async () => {
      const connection = await (await openRedis(config, "visitor", closers, log))("patient");
      await checkFormat(connection);
      redis = connection;
      await noteRecentRefusals(context, connection);
      const health = await diagnoseRedis(connection, config.redis ? "The server" : "The embedded server");
      return [...health, ...(await diagnoseIntake(config, connection))];
    });
    if (!redis) found.push(skipped("Webhooks", "Their times are kept in Redis."));
    return [...found, ...(await diagnosePlatforms(context, shared, redis))];
  } finally {
    await closers.close();
  }
}

async function diagnoseRedis(redis: Redis, name: string): Promise<Diagnosis[]> {
  const problems = [await whyRedisCannotWrite(redis), ...(await riskySettings(redis))].filter(
    (text) => text !== null,
  );
  if (problems.length > 0) return problems.map((problem) => failureFrom("Redis", problem, REDIS_FIX));
  if (!(await readServerInfo(redis))?.has("redis_version")) {
    const fix = `Allow INFO, or make sure of Redis ${OLDEST_REDIS} or newer, \`appendonly yes\` and \`noeviction\`.`;
    return [warning("Redis", `${name} takes writes, but does not tell its version.`, fix)];
  }
  let sync: unknown;
  try {
    sync = [await redis.config("GET", "appendfsync")].flat().at(-1);
  } catch (error) {
    // Hosted servers often refuse CONFIG.
    return [ok("Redis", `${name} keeps a log, but does not tell how often it syncs: ${messageOf(error)}`)];
  }
  if (sync === "always") return [ok("Redis", `${name} takes writes, and syncs each one to disk.`)];
  const detail = `With appendfsync ${String(sync)}, a power cut can lose the latest events.`;
  return [warning("Redis", detail, "Set `appendfsync always`.")];
}

async function diagnosePlatforms(
  { config, log, signal }: DoctorContext,
  shared: SharedState,
  redis?: Redis,
): Promise<Diagnosis[]> {
  const stored = redis && createSharedState(redis, { lockMs: config.limits.lease });
  const found = setUpIn(config, PLATFORMS).map(async (platform) => {
    const own = { config: valueFor(platform, config), repos: reposOn(platform, config) };
    return (await platform.doctor?.diagnose({ ...own, shared, stored, log, signal })) ?? [];
  });
  return (await Promise.all(found)).flat();
}
