import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { afterEach, beforeEach, expect, test } from "vitest";
import { ensureRedisBinary } from "../../src/redis-server/binary.js";

let root: string;

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), "cs-binary-"));
});
afterEach(() => rm(root, { recursive: true }));

function ensure(env: NodeJS.ProcessEnv = { COUNTERSIGN_CACHE: join(root, "cache") }) {
  return ensureRedisBinary(pino({ level: "silent" }), { PATH: join(root, "bin"), ...env });
}

async function program(prefix: string, name: string, script: string) {
  await mkdir(join(prefix, "bin"), { recursive: true });
  await writeFile(join(prefix, "bin", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** A package manager that needs no network, and records each install. */
async function provideBrew() {
  await program(join(root, "keg"), "valkey-server", "echo Valkey server v=8.1.0 bits=64");
  await program(
    root,
    "brew",
    `if [ "$1" = install ]; then echo "$2" >> "${root}/installs"; else echo "${root}/keg"; fi`,
  );
}

test("prefers a server on PATH", async () => {
  await provideBrew();
  await program(root, "redis-server", "echo Redis server v=6.2.0 bits=64");

  expect((await ensure()).path).toBe(join(root, "bin/redis-server"));
});

test("passes over a server that is too old, and fetches into the XDG cache", async () => {
  await provideBrew();
  await program(root, "redis-server", "echo Redis server v=6.0.16 bits=64");

  expect((await ensure({ XDG_CACHE_HOME: root })).path).toBe(
    join(root, "countersign/redis/server/redis-server"),
  );
});

test("fetches once, however many ask at the same time or later", async () => {
  await provideBrew();
  await Promise.all([ensure(), ensure(), ensure(), ensure()]);
  await ensure();

  expect(await readFile(join(root, "installs"), "utf8")).toBe("valkey\n");
});

test("tries the next package manager when one fails", async () => {
  await program(root, "apt-get", "exit 100");
  await provideBrew();

  expect((await ensure()).path).toBe(join(root, "cache/redis/server/redis-server"));
});

test("gives the install command, and the reason why fetching failed", async () => {
  await program(root, "apt-get", "echo 'E: no network' >&2; exit 100");

  await expect(ensure()).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringMatching(/sudo apt-get install redis-server[^]*E: no network/),
  });
});
