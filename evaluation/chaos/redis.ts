import { cp, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { pino } from "pino";
import { ensureRedisBinary } from "../../src/redis-server/binary.js";
import { spawnRedis } from "../../src/redis-server/process.js";
import { redisPid } from "../../test/support/redis.js";

export interface Store {
  socket: string;
  /** SIGKILL, and after `downMs` a start from the append-only file. */
  crash(downMs: number): Promise<void>;
  /** Copies the data while the server is stopped. Returns what puts that copy back. */
  backUp(): Promise<() => Promise<void>>;
  stop(): Promise<void>;
}

export async function startStore(parent: string): Promise<Store> {
  const dir = join(parent, "redis");
  await mkdir(dir);
  const socket = join(parent, "redis-socket");
  const backup = join(parent, "redis-backup");
  const binary = await ensureRedisBinary(pino({ level: "silent" }));
  const inTurn = pLimit(1);
  let server = spawnRedis(binary, socket, dir);
  await server.ready();

  function whileStopped(action: () => Promise<void>): Promise<void> {
    return inTurn(async () => {
      await server.stop();
      await action();
      server = spawnRedis(binary, socket, dir);
      await server.ready();
    });
  }

  return {
    async backUp() {
      await whileStopped(() => cp(dir, backup, { recursive: true }));
      return () =>
        whileStopped(async () => {
          await rm(dir, { recursive: true });
          await cp(backup, dir, { recursive: true });
        });
    },
    socket,
    crash: (downMs) =>
      inTurn(async () => {
        process.kill(await redisPid(socket), "SIGKILL");
        await server.ended;
        await sleep(downMs);
        server = spawnRedis(binary, socket, dir);
        await server.ready();
      }),
    stop: () => inTurn(() => server.stop()),
  };
}
