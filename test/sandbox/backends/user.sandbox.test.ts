import { randomUUID } from "node:crypto";
import { chmodSync, linkSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { chooseSandbox } from "../../../src/sandbox/backends/choose.js";
import { userSandbox } from "../../../src/sandbox/backends/user.js";
import { runnerContract } from "../runner-contract.js";
import { commandLinesWith, installation, put, read, scratch } from "../runner-fixture.js";
import { confinementContract } from "./confinement-contract.js";

afterEach(() => void vi.unstubAllEnvs());

const isRoot = process.getuid?.() === 0;
if (!isRoot)
  process.stderr.write("Not root, so the tests of the user sandbox are skipped. Run as root for them.\n");

describe.runIf(isRoot)("as root", () => {
  runnerContract(userSandbox);
  confinementContract(userSandbox);

  it("is what auto picks where bubblewrap fails", async () => {
    const bin = scratch();
    put(join(bin, "bwrap"), "#!/bin/sh\nexit 1", 0o755);
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    expect((await chooseSandbox("auto", { hidden: [] })).name).toBe("user");
  });

  it("takes its files back, and is never given what links lead to", async () => {
    const { sh, cwd, dataDir } = await installation(userSandbox);
    const outside = put(join(dataDir, "mirrors/pack"), "before");
    linkSync(outside, join(cwd, "hard"));
    symlinkSync(outside, join(cwd, "soft"));
    await sh("echo after | tee hard soft; mkdir made; cp /bin/true made/file; chmod 6755 made/file");
    expect(read(outside)).toBe("before");
    expect(statSync(join(cwd, "made/file"))).toMatchObject({ uid: 0, gid: 0, mode: 0o100755 });
  });

  it("gives concurrent runs different users, who cannot reach or share each other's checkout", async () => {
    const { sh, cwd, dataDir } = await installation(userSandbox);
    const other = join(dataDir, "checkouts/two");
    mkdirSync(other);
    const lines: string[] = [];
    const first = sh("echo secret > file; id -u; until [ -e go ]; do sleep 0.02; done", {
      onLine: (line) => lines.push(line),
    });
    await expect.poll(() => lines, { timeout: 20_000 }).toHaveLength(1);
    const second = await sh(`id -u; cat ${cwd}/file`, { cwd: other, home: other, writable: [] });
    await expect(sh("true")).rejects.toThrow("belongs to another run");
    put(join(cwd, "go"), "");
    expect((await first).ending).toEqual({ kind: "exit", code: 0 });
    expect(second.stdout).toMatch(/^\d+\n$/);
    expect(second.stdout.trim()).not.toBe(lines[0]);
  });

  it("kills a daemon that has left the session and dropped its environment", async () => {
    const { sh } = await installation(userSandbox);
    const name = randomUUID();
    const result = await sh(
      `setsid env -i /bin/sh -c ': > up; /bin/sleep 30; :' ${name} & until [ -e up ]; do sleep 0.02; done`,
    );
    expect(result.ending).toEqual({ kind: "exit", code: 0 });
    expect(commandLinesWith(name)).toEqual([]);
  });

  it("refuses a .env that others can read, at start-up and later", async () => {
    const { sh, dotenv, hidden } = await installation(userSandbox);
    chmodSync(dotenv, 0o644);
    expect(() => userSandbox(hidden)).toThrow(`any user can read or change ${dotenv}`);
    await expect(sh("true")).rejects.toThrow("chmod 600");
  });

  it("refuses a dataDir that other users cannot get to", async () => {
    const { root, hidden } = await installation(userSandbox);
    chmodSync(root, 0o700);
    expect(() => userSandbox(hidden)).toThrow(`cannot pass through ${root}`);
  });

  it("refuses to pretend that the network is off", async () => {
    const { sh } = await installation(userSandbox);
    await expect(sh("true", { network: "off" })).rejects.toThrow("cannot switch the network off");
  });
});

it.runIf(!isRoot)("is refused to a normal user", () => {
  expect(() => userSandbox([])).toThrow("not root");
});
