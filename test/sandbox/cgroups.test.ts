// A folder shows what is read and written. That a kernel then holds a run to it, only a real cgroup can show.
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { afterEach, describe, expect, test, vi } from "vitest";
import { claimCgroup, createCgroup } from "../../src/sandbox/limits/cgroups.js";
import { put, read, scratch } from "./runner-fixture.js";

const LIMITS = { memory: 300e6, disk: Infinity, processes: 50, room: 0 };

afterEach(() => void vi.unstubAllEnvs());

function cgroup(name: string, { controllers = "cpu memory pids", members = [process.pid] } = {}) {
  const path = join(scratch(), name);
  put(join(path, "cgroup.controllers"), `${controllers}\n`);
  put(join(path, "cgroup.procs"), members.map((pid) => `${pid}\n`).join(""));
  return path;
}

function systemctl(script: string) {
  const folder = scratch();
  put(join(folder, "systemctl"), `#!/bin/sh\n${script}`, 0o755);
  vi.stubEnv("PATH", `${folder}${delimiter}${process.env.PATH}`);
}

function expectLeftAlone(path: string, cause: string) {
  expect(claimCgroup(path)).toEqual({ problem: expect.stringContaining(cause) });
  expect(readdirSync(path).toSorted()).toEqual(["cgroup.controllers", "cgroup.procs"]);
}

describe("claiming", () => {
  test("the service moves into a child, and gives its runs the controllers", () => {
    const parent = cgroup("own");
    expect(claimCgroup(parent)).toEqual({ parent });
    expect(read(join(parent, "countersign-service/cgroup.procs"))).toBe(`${process.pid}`);
    expect(read(join(parent, "cgroup.subtree_control"))).toBe("+memory +pids");
  });

  test("a second claim, from that child, finds the same parent and spares a run that is alive", () => {
    const parent = cgroup("own", { members: [] });
    const alive = put(join(parent, "countersign-run-1/cgroup.procs"), "4711\n");
    expect(claimCgroup(join(parent, "countersign-service"))).toEqual({ parent });
    expect(existsSync(alive)).toBe(true);
  });

  test("a cgroup that is shared, or lacks a controller, is left alone", () => {
    expectLeftAlone(cgroup("own", { members: [process.pid, process.ppid] }), "shares its cgroup");
    expectLeftAlone(cgroup("own", { controllers: "cpu pids" }), "lacks the memory");
  });

  test.each([
    ["system.slice/bot.service", "--system"],
    ["user.slice/user@1000.service/app.slice/bot.service", "--user"],
  ])("%s is claimed only if its manager has delegated it", (name, manager) => {
    const parent = cgroup(name);
    systemctl("echo no");
    expectLeftAlone(parent, "lacks Delegate=yes");
    systemctl("echo Failed to connect to bus >&2; exit 1");
    expectLeftAlone(parent, "Failed to connect to bus");
    systemctl(`case "$*" in "${manager} show "*" bot.service") echo yes ;; esac`);
    expect(claimCgroup(parent)).toEqual({ parent });
  });
});

describe("a run's cgroup", () => {
  function created(limits = LIMITS) {
    const parent = scratch();
    const path = join(parent, "countersign-run-1");
    return { ...createCgroup(parent, "1", limits), file: (name: string) => join(path, name) };
  }
  const SETTINGS = ["memory.max", "memory.oom.group", "pids.max"];

  test("has the limits, in the kernel's words", () => {
    expect(SETTINGS.map(created().file).map(read)).toEqual(["300000000", "1", "500"]);
    const { file } = created({ ...LIMITS, memory: Infinity, processes: Infinity });
    expect(SETTINGS.map(file).map(read)).toEqual(["max", "1", "max"]);
  });

  test("is joined by the program's own process, and a program that cannot join does not start", async () => {
    const { prefix, file } = created();
    const [shell, ...args] = [...prefix, "sh", "-c", "echo $$"];
    const { stdout } = await execa(shell, args);
    expect(read(file("cgroup.procs"))).toBe(`${stdout}\n`);
    const elsewhere = args.map((arg) => (arg === file("") ? file("missing") : arg));
    expect(await execa(shell, elsewhere, { reject: false })).toMatchObject({ failed: true, stdout: "" });
  });

  test.each([
    { oom: 0, forks: 0, met: undefined },
    { oom: 1, forks: 0, met: "memory" },
    { oom: 0, forks: 3, met: "processes" },
    { oom: 1, forks: 3, met: "memory" },
  ])("after $oom shortages of memory and $forks refused forks, it has met $met", ({ oom, forks, met }) => {
    const run = created();
    // Reaching `max` only makes the kernel drop cached files.
    put(run.file("memory.events"), `low 0\nhigh 0\nmax 12\noom ${oom}\noom_kill ${oom}\n`);
    put(run.file("pids.events"), `max ${forks}\n`);
    put(run.file("cgroup.events"), "populated 1\nfrozen 0\n");
    expect(run.remove()).toBe(met);
  });
});
