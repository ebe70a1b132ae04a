import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { findProgram } from "../../src/sandbox/filesystem/paths.js";
import { put, scratch } from "../sandbox/runner-fixture.js";
import { plainGit } from "../stand-ins/git-remote.js";
import { startWorld } from "./support/world.js";

const ROOT = join(import.meta.dirname, "../..");
const TSX = pathToFileURL(join(ROOT, "node_modules/tsx/dist/loader.mjs")).href;

test("where no sandbox works, serve and doctor say why, and audit goes on only with --no-sandbox", async () => {
  const world = await startWorld({ idle: true, config: { sandbox: "auto" } });
  const bin = join(world.dir, "bin");
  for (const name of ["bwrap", "setpriv"])
    put(join(bin, name), `#!/bin/sh\necho "${name}: refused" >&2; exit 1`, 0o755);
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
  expect(served.stderr).toMatch(/No sandbox works here[^]*bwrap: refused[^]*wrapper[^]*sandbox: off/);
  const examined = await cli("doctor", "--quick");
  expect(examined.stdout).toMatch(/FAIL +Sandbox[^]*bwrap: refused[^]*Fix: /);
  expect(served.stderr + examined.stdout).not.toMatch(/install bubblewrap/i);

  const audit = ["audit", "work", "--task", put(join(world.dir, "task.md"), "Greet warmly\n")];
  expect(await cli(...audit)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/bwrap: refused[^]*give --no-sandbox/),
  });
  const auditing = cli(...audit, "--no-sandbox");
  (await world.auditor()).passes();
  expect((await auditing).exitCode).toBe(0);
});

test("the demo does not start a real agent where bubblewrap is blocked", async () => {
  const home = scratch();
  put(join(home, "bin/bwrap"), "#!/bin/sh\necho 'bwrap: refused' >&2; exit 1", 0o755);
  symlinkSync(findProgram("git")!, join(home, "bin/git"));
  const demo = await execa(
    process.execPath,
    ["--import", TSX, join(ROOT, "demo/main.ts"), "--agent", "claude"],
    {
      env: { PATH: join(home, "bin"), HOME: home, TMPDIR: home },
      extendEnv: false,
      reject: false,
      timeout: 50_000,
    },
  );
  expect(demo).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/only in bubblewrap[^]*bwrap: refused/),
  });
});

test("a check that must be offline stops the start where the sandbox cannot do that", async () => {
  const world = await startWorld({ idle: true, repo: { checks: { test: { run: "true", network: false } } } });
  await expect(world.start()).rejects.toThrow(
    'repos.acme/api.checks.test has `network: false`, but the "off" sandbox cannot',
  );
});
