import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Redis } from "ioredis";
import { pino } from "pino";
import { startEmbeddedRedis } from "../../src/redis-server/embedded-server.js";
import { connectRedis } from "../../src/store/connection.js";

export type TestRedis = Awaited<ReturnType<typeof startTestRedis>>;

/** A real server of its own, in a temporary folder. */
export async function startTestRedis() {
  const dir = await mkdtemp(join(tmpdir(), "cs-redis-"));
  const log = pino({ level: "silent" });
  let server = await startEmbeddedRedis({ dir, log });
  const url = `unix://${server.socket}`;
  const clients: Redis[] = [];
  let frozenPid: number | undefined;

  function thaw() {
    if (frozenPid !== undefined) process.kill(frozenPid, "SIGCONT");
    frozenPid = undefined;
  }

  async function down() {
    thaw();
    await server.stop();
  }

  async function up() {
    server = await startEmbeddedRedis({ dir, log });
  }

  return {
    socket: server.socket,
    url,
    /** A new connection, which `stop` closes. */
    client(options?: Parameters<typeof connectRedis>[1]) {
      const client = connectRedis(url, options);
      // Outages are staged here. Commands still fail; this only keeps each reconnection out of the output.
      client.on("error", (error) => log.debug(error));
      clients.push(client);
      return client;
    },
    /** Connections are refused until `up`, which brings back the same socket and data. */
    down,
    up,
    /** Copies the data as the manual says to. Returns what puts the copy back. */
    async backUp() {
      const [data, copy] = [join(dir, "data"), await mkdtemp(join(dir, "backup-"))];
      await down();
      await cp(data, copy, { recursive: true });
      await up();
      return async function restore() {
        await down();
        await rm(data, { recursive: true });
        await cp(copy, data, { recursive: true });
        await up();
      };
    },
    /** Connections stay open, but nothing is answered until `thaw`. */
    async freeze() {
      frozenPid = await redisPid(server.socket);
      process.kill(frozenPid, "SIGSTOP");
    },
    thaw,
    async stop() {
      for (const client of clients) client.disconnect();
      await down();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

export async function redisPid(socket: string) {
  const client = connectRedis(`unix://${socket}`);
  client.on("error", () => undefined); // `info` rejects if the server never comes.
  try {
    return Number(/process_id:(\d+)/.exec(await client.info("server"))![1]);
  } finally {
    client.disconnect();
  }
}
