import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdir, mkdtemp, rm, stat, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { SetupError } from "../../src/common/errors.js";
import { ensureRedisBinary } from "../../src/redis-server/binary.js";
import { embeddedSocketPath, startEmbeddedRedis } from "../../src/redis-server/embedded-server.js";
import { isListening } from "../../src/redis-server/folder-lock.js";
import { spawnRedis } from "../../src/redis-server/process.js";
import { createSocketDir } from "../../src/redis-server/socket-dir.js";
import { connectRedis } from "../../src/store/connection.js";
import { redisPid } from "../support/redis.js";

const silent = pino({ level: "silent" });
const patiently = { timeout: 20_000 };

async function tempDir() {
  const dir = await mkdtemp(join(tmpdir(), "cs-embedded-"));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  return dir;
}

async function start(dir: string, log = silent) {
  const server = await startEmbeddedRedis({ dir, log });
  onTestFinished(() => server.stop());
  return server;
}

/** One command on a connection that waits for nothing: neither for the server nor for its data. */
async function send(socket: string, command: string, ...args: (string | number)[]) {
  const redis = connectRedis(`unix://${socket}`, { enableReadyCheck: false, retryStrategy: () => null });
  try {
    return await redis.call(command, ...args);
  } finally {
    redis.disconnect();
  }
}

async function startService(dir: string) {
  const fixture = join(import.meta.dirname, "embedded-service.fixture.ts");
  const child = spawn(process.execPath, ["--import", "tsx", fixture, dir], { detached: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  await expect.poll(() => output, patiently).toBe("ready\n");
  return { child, output: () => output };
}

test("listens only on a private socket, and syncs every write", async () => {
  const dir = await tempDir();
  const { socket } = await start(dir);

  expect(socket).toBe(embeddedSocketPath(dir));
  expect((await stat(socket)).mode & 0o777).toBe(0o700);
  expect(await send(socket, "CONFIG", "GET", "port")).toEqual(["port", "0"]);
  expect(await send(socket, "CONFIG", "GET", "appendfsync")).toEqual(["appendfsync", "always"]);
});

test("is not ready until all its data has loaded", async () => {
  const dir = await tempDir();
  const first = await start(dir);
  await send(first.socket, "EVAL", "for i = 1, 200000 do redis.call('SET', i, i) end", 0);
  await first.stop();

  expect(await send((await start(dir)).socket, "DBSIZE")).toBe(200_000);
});

test("moves its socket when the folder's path is too long, by whatever name the folder is reached", async () => {
  const root = await tempDir();
  const dir = join(root, "a folder with a long name, 100% ünicode ".repeat(3));
  const expected = embeddedSocketPath(dir);
  onTestFinished(() => rm(dirname(expected), { recursive: true }));
  const { socket } = await start(dir);
  await symlink(dir, join(root, "short"));

  expect(await send(socket, "PING")).toBe("PONG");
  expect([socket, embeddedSocketPath(join(root, "short"))]).toEqual([expected, expected]);
});

test("refuses a socket folder that others can enter", async () => {
  const dir = join(await tempDir(), "x".repeat(120));
  const socketDir = createSocketDir(dir);
  onTestFinished(() => rm(socketDir, { recursive: true }));
  await chmod(socketDir, 0o777);

  await expect(start(dir)).rejects.toThrow(/this user owns, with mode 700/);
  expect(() => embeddedSocketPath(dir)).toThrow(SetupError);
});

test("lets one of several services have a folder, and leaves its server alone", async () => {
  const dir = await tempDir();
  const outcomes = await Promise.allSettled([start(dir), start(dir), start(dir)]);

  const refusal = new RegExp(`^SetupError: Another Countersign service is using ${dir}`);
  expect(
    outcomes.flatMap((outcome) => (outcome.status === "rejected" ? String(outcome.reason) : [])),
  ).toEqual([expect.stringMatching(refusal), expect.stringMatching(refusal)]);
  expect(await send(embeddedSocketPath(dir), "PING")).toBe("PONG");
});

test("dies with a service that is killed, and starts again with its data", async () => {
  const dir = await tempDir();
  const { child } = await startService(dir);
  child.kill("SIGKILL");

  await expect.poll(() => isListening(embeddedSocketPath(dir)), patiently).toBe(false);
  expect(await send((await start(dir)).socket, "GET", "first")).toBe("written");
});

test("ends a server that has no service before it starts its own", async () => {
  const dir = await tempDir();
  createSocketDir(dir);
  await mkdir(join(dir, "data"));
  const leftover = spawnRedis(await ensureRedisBinary(silent), embeddedSocketPath(dir), join(dir, "data"));
  onTestFinished(() => leftover.stop());
  await leftover.ready();
  await send(embeddedSocketPath(dir), "SET", "key", "kept");

  expect(await send((await start(dir)).socket, "GET", "key")).toBe("kept");
  expect(await leftover.ended).toMatch(/^exit code 0/);
});

test("outlasts a Ctrl-C until the service has shut down", async () => {
  const dir = await tempDir();
  const { child, output } = await startService(dir);
  process.kill(-child.pid!, "SIGINT");

  expect(await once(child, "close")).toEqual([0, null]);
  expect(output()).toBe("ready\n");
  expect(await send((await start(dir)).socket, "GET", "last")).toBe("written");
});

test("restarts a server that dies, however often", async () => {
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const { socket } = await start(await tempDir(), log);

  for (let deaths = 1; deaths <= 6; deaths++) {
    await expect.poll(() => isListening(socket), patiently).toBe(true);
    process.kill(await redisPid(socket), "SIGKILL");
    await expect.poll(() => logged.length, patiently).toBe(deaths);
  }

  expect(logged).toEqual(Array(6).fill(expect.stringContaining("died; restarting it")));
  await expect.poll(() => isListening(socket), patiently).toBe(true);
});

test("gives the server's own words when it cannot start, and frees the folder", async () => {
  const dir = await tempDir();
  await mkdir(join(dir, "data"));
  await writeFile(join(dir, "data/appendonly.aof"), "this is not an append-only file\n");

  await expect(start(dir)).rejects.toThrow(/did not start[^]*Bad file format/);
  await rm(join(dir, "data"), { recursive: true });
  expect(await send((await start(dir)).socket, "PING")).toBe("PONG");
});
