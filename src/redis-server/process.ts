import { spawn } from "node:child_process";
import { connect, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../common/errors.js";
import type { RedisBinary } from "./binary.js";
import { isListening } from "./folder-lock.js";

export interface RedisProcess {
  /** Resolves once the server has loaded its data and answers. */
  ready(): Promise<void>;
  /** Resolves when the server has exited, with its exit status and the end of its output. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

const POLL_MS = 10;
const ANSWER_MS = 30_000;
const STOP_MS = 10_000;
const KEPT_OUTPUT_CHARS = 2000;

/**
 * Starts a background watcher on a pipe from this process, then execs the server. However this process dies, the pipe
 * closes and the watcher kills the server. A line on the pipe makes the watcher exit instead.
 */
const DIE_WITH_PARENT = `
(read -r _ <&3 || { kill $$; kill -CONT $$; }) >/dev/null 2>&1 &
exec "$@" 3<&-`;

export function spawnRedis(binary: RedisBinary, socket: string, dataDir: string): RedisProcess {
  // Detached, so that Ctrl-C reaches only the service, which needs Redis in order to shut down.
  const child = spawn("/bin/sh", ["-c", DIE_WITH_PARENT, "sh", binary.path, ...serverFlags(socket)], {
    cwd: dataDir,
    env: binary.env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  let output = "";
  let ending: string | undefined;

  function record(text: unknown): void {
    output = `${output}${String(text)}`.slice(-KEPT_OUTPUT_CHARS);
  }

  child.stdout?.on("data", record);
  child.stderr?.on("data", record);
  child.on("error", record);
  const watcher = child.stdio[3];
  if (watcher instanceof Socket) {
    watcher.on("error", record);
    child.once("exit", () => watcher.writable && watcher.end("\n"));
  }
  const ended = new Promise<string>((resolve) => {
    child.once("close", (code, signal) => {
      ending = `${signal ?? `exit code ${code}`}\n${output.trim()}`;
      resolve(ending);
    });
  });

  async function ready(): Promise<void> {
    let deadline = performance.now() + ANSWER_MS;
    while (ending === undefined && performance.now() < deadline) {
      const reply = await ask(socket, "PING");
      if (reply.startsWith("+PONG")) return;
      // A long append-only file may take any time to load.
      if (reply.startsWith("-LOADING")) deadline = performance.now() + ANSWER_MS;
      await sleep(POLL_MS);
    }
    await stop();
    throw new SetupError(`The embedded Redis in ${dataDir} did not start. It ended with ${await ended}`);
  }

  async function stop(): Promise<void> {
    child.kill("SIGTERM");
    const force = setTimeout(() => child.kill("SIGKILL"), STOP_MS);
    await ended;
    clearTimeout(force);
  }

  return { ready, ended, stop };
}

/** Ends a server that outlived its service. A new one would take its socket and write to the same files. */
export async function shutDownLeftover(socket: string): Promise<void> {
  const deadline = performance.now() + STOP_MS;
  while (await isListening(socket)) {
    if (performance.now() > deadline) {
      throw new SetupError(
        `A Redis from an earlier run holds ${socket} and will not stop. End it and try again.`,
      );
    }
    await ask(socket, "SHUTDOWN");
    await sleep(POLL_MS);
  }
}

function serverFlags(socket: string): string[] {
  return Object.entries({
    port: "0",
    unixsocket: socket,
    unixsocketperm: "700",
    appendonly: "yes",
    appendfsync: "always",
    save: "",
    "maxmemory-policy": "noeviction",
  }).flatMap(([name, value]) => [`--${name}`, value]);
}

/** The server's reply to one command, or "" if it gives none. */
function ask(socket: string, command: string): Promise<string> {
  return new Promise((resolve) => {
    const connection = connect(socket, () => connection.write(`${command}\r\n`));
    connection.setTimeout(1000, () => connection.destroy());
    connection.once("data", (reply) => {
      resolve(reply.toString());
      connection.destroy();
    });
    connection.on("error", () => resolve(""));
    connection.on("close", () => resolve(""));
  });
}
