import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { readdir, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createSocketDir } from "./socket-dir.js";

export interface FolderLock {
  release(): Promise<void>;
}

/**
 * Locks a folder against other processes on this machine, or returns null after `waitMs`.
 * The lock is a listening socket, so it ends with its process however that dies.
 */
export async function lockFolder(dir: string, waitMs: number): Promise<FolderLock | null> {
  const socketDir = createSocketDir(dir);
  const deadline = performance.now() + waitMs;
  for (;;) {
    const lock = await tryLock(socketDir);
    if (lock || performance.now() > deadline) return lock;
    await sleep(randomInt(10, 100));
  }
}

/** Each process listens before it looks for others, so two may both back off but never both get the lock. */
async function tryLock(socketDir: string): Promise<FolderLock | null> {
  const own = `${randomBytes(4).toString("hex")}.lock`;
  const server = createServer((connection) => connection.destroy()).unref();
  await once(server.listen(join(socketDir, own)), "listening");

  async function release(): Promise<void> {
    await once(server.close(), "close");
  }

  const others = (await readdir(socketDir))
    .filter((name) => name.endsWith(".lock") && name !== own)
    .map((name) => join(socketDir, name));
  if ((await Promise.all(others.map(isListening))).includes(true)) {
    await release();
    return null;
  }
  await Promise.all(others.map((stale) => rm(stale, { force: true })));
  return { release };
}

export function isListening(socket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const connection = connect(socket, () => {
      connection.destroy();
      resolve(true);
    });
    // Any other failure, such as a full backlog, does not show that the listener is gone.
    connection.on("error", ({ code }: NodeJS.ErrnoException) => {
      resolve(code !== "ENOENT" && code !== "ECONNREFUSED");
    });
  });
}
