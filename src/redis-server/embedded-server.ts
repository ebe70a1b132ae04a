import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { SetupError } from "../common/errors.js";
import { pause } from "../common/pause.js";
import { ensureRedisBinary } from "./binary.js";
import { lockFolder } from "./folder-lock.js";
import { type RedisProcess, shutDownLeftover, spawnRedis } from "./process.js";
import { releaseReserveIfFull, reserveDiskSpace } from "./reserve.js";
import { socketDirOf } from "./socket-dir.js";

export interface EmbeddedRedis {
  socket: string;
  stop(): Promise<void>;
}

/** Long enough for one of two services that start together to win. */
const LOCK_WAIT_MS = 500;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 10_000;
/** After this much uptime, the restart backoff is reset. */
const HEALTHY_MS = 60_000;

/** Where the server that keeps its data in `dir` listens, if one is running. */
export function embeddedSocketPath(dir: string): string {
  return join(socketDirOf(dir), "redis.sock");
}

/** Runs a Redis server as a child of this process, with its data in `dir`, until `stop`. */
export async function startEmbeddedRedis({ dir, log }: { dir: string; log: Logger }): Promise<EmbeddedRedis> {
  const binary = await ensureRedisBinary(log);
  const lock = await lockFolder(dir, LOCK_WAIT_MS);
  if (!lock) {
    throw new SetupError(
      `Another Countersign service is using ${dir}. Stop it, or give this one its own \`dataDir\`. ` +
        "To run several nodes together, point `redis` at one shared server.",
    );
  }

  try {
    const socket = embeddedSocketPath(dir);
    const dataDir = join(dir, "data");
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await shutDownLeftover(socket);
    await releaseReserveIfFull(dir);
    await reserveDiskSpace(dir);
    const first = spawnRedis(binary, socket, dataDir);
    await first.ready();
    const stopServer = keepRunning(first, () => spawnRedis(binary, socket, dataDir), dir, log);
    let stopped: Promise<void> | undefined;
    return { socket, stop: () => (stopped ??= stopServer().finally(() => lock.release())) };
  } catch (error) {
    await lock.release();
    throw error;
  }
}

/** Restarts the server whenever it dies. Returns a function that stops it for good. */
function keepRunning(
  first: RedisProcess,
  respawn: () => RedisProcess,
  dir: string,
  log: Logger,
): () => Promise<void> {
  let server = first;
  const stopping = new AbortController();
  const warn = (error: unknown): void =>
    log.warn({ err: error }, "could not reserve disk space for the embedded Redis");
  const refill = setInterval(() => void reserveDiskSpace(dir).catch(warn), HEALTHY_MS).unref();

  async function supervise(): Promise<void> {
    for (let restarts = 0; ; restarts++) {
      const startedAt = performance.now();
      const ending = await server.ended;
      if (stopping.signal.aborted) return;
      if (performance.now() - startedAt > HEALTHY_MS) restarts = 0;
      // It never gives up, since the usual cause is a full disk, which somebody will clear.
      log.error(
        { ending },
        "The embedded Redis died; restarting it. If it keeps dying, see whether its disk is full",
      );
      await releaseReserveIfFull(dir).catch(warn);
      await pause(Math.min(FIRST_PAUSE_MS * 2 ** restarts, LONGEST_PAUSE_MS), stopping.signal);
      if (stopping.signal.aborted) return;
      server = respawn();
    }
  }

  supervise().catch((error: unknown) =>
    log.fatal({ err: error }, "The embedded Redis could not be restarted"),
  );
  return () => {
    stopping.abort();
    clearInterval(refill);
    return server.stop();
  };
}
