import { chmodSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { plainGit } from "../stand-ins/git-remote.js";
import { put } from "../workspace/runner-fixture.js";
import { startWorld } from "./support/world.js";

const ROOT = join(import.meta.dirname, "../..");
const TSX = pathToFileURL(join(ROOT, "node_modules/tsx/dist/loader.mjs")).href;

test("where no sandbox works, serve refuses and names the choices, while audit warns and goes on", async () => {
  const world = await startWorld({ idle: true, config: { sandbox: "auto" } });
  const bin = join(world.dir, "bin");
  for (const name of ["bwrap", "setpriv"]) put(join(bin, name), "#!/bin/sh\nexit 1", 0o755);
  chmodSync(world.dir, 0o755);
  const clone = join(world.dir, "clone");
  await plainGit(world.dir, "clone", "--quiet", world.remote.path, clone);
  await plainGit(clone, "switch", "--quiet", "--create", "work");
  put(join(clone, "greeting.txt"), "hello, friend\n");
  await plainGit(clone, "commit", "--quiet", "--all", "--message", "Greet warmly");
  const cli = (...args: string[]) =>
    execa(
      process.execPath,
      ["--import", TSX, join(ROOT, "src/cli/main.ts"), ...args, "--config", world.configFile],
      {
        cwd: clone,
        env: { PATH: `${bin}:${process.env.PATH}`, TMPDIR: process.env.TMPDIR },
        extendEnv: false,
        reject: false,
        timeout: 50_000,
      },
    );

  const served = await cli("serve");
  expect(served.exitCode).toBeGreaterThan(0);
  expect(served.stderr).toMatch(/No sandbox works here[^]*install bubblewrap[^]*wrapper[^]*sandbox: off/);

  const auditing = cli("audit", "work", "--task", put(join(world.dir, "task.md"), "Greet warmly\n"));
  (await world.auditor()).passes();
  expect(await auditing).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("Warning: no sandbox works"),
  });
});

test("a check that must be offline stops the start where the sandbox cannot do that", async () => {
  const world = await startWorld({ idle: true, repo: { checks: { test: { run: "true", network: false } } } });
  await expect(world.start()).rejects.toThrow(
    'repos.acme/api.checks.test has `network: false`, but the "off" sandbox cannot',
  );
});
