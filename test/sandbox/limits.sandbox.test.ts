import { randomUUID } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseSandbox } from "../../src/sandbox/backends/choose.js";
import { describeEnding } from "../../src/sandbox/process.js";
import { commandLinesWith, installation, scratch } from "./runner-fixture.js";

const LIMITS = { memory: 300e6, disk: 40e6, processes: 50, room: 0 };
const hold = (mb: number) =>
  `node -e 'globalThis.kept = Buffer.alloc(${mb}e6, 1); setTimeout(() => {}, 25000)'`;
const fill = (path: string, mb: number) => `head -c ${mb}000000 /dev/urandom > ${path}`;

function limited(sandbox: "bubblewrap" | "off", limits = {}) {
  return installation((hidden) => chooseSandbox(sandbox, { hidden }), scratch(), {
    limits: { ...LIMITS, ...limits },
  });
}

describe.each(["bubblewrap", "off"] as const)("with the sandbox %s", (sandbox) => {
  test("memory is counted over all of a run's processes", async () => {
    const { sh } = await limited(sandbox);
    const { ending } = await sh(`${hold(150)} & setsid ${hold(150)}; wait`);
    expect(describeEnding(ending)).toBe("was stopped, as it used more than 300MB of memory (limits.memory)");
  });

  test("memory that processes share counts once", async () => {
    const { sh } = await limited(sandbox);
    const script = `perl -e '$kept = "x" x 60e6; fork for 1..3; sleep 2; 1 while wait > 0'`;
    expect((await sh(script)).ending).toEqual({ kind: "exit", code: 0 });
  });

  test("the checkout, the home and the temporary files count together, and the home is then emptied", async () => {
    const { sh, cwd, home } = await limited(sandbox);
    const { ending } = await sh(
      `${["work", "~/cache", "$TMPDIR/file"].map((path) => fill(path, 15)).join("; ")}; sleep 50`,
      { deadlineMs: 55_000 },
    );
    expect(describeEnding(ending)).toBe("was stopped, as its files took more than 40MB (limits.disk)");
    expect([existsSync(join(cwd, "work")), readdirSync(home)]).toEqual([true, []]);
  });

  test("a file that is removed and still open counts", async () => {
    const { sh } = await limited(sandbox);
    const { ending } = await sh(`exec 3> big; rm big; head -c 50000000 /dev/urandom >&3; sleep 50`, {
      deadlineMs: 55_000,
    });
    expect(ending).toMatchObject({ limit: "disk" });
  });

  test("a run with too many processes is stopped, and none is left", async () => {
    const { sh } = await limited(sandbox);
    const mark = randomUUID();
    const { ending } = await sh(`for n in $(seq 40); do sh -c 'sleep 25; :' ${mark} & done; wait`);
    expect(describeEnding(ending)).toContain("more than 50 processes");
    expect(commandLinesWith(mark)).toEqual([]);
  });
});

test("files in a sandbox's own /tmp count as memory and as disk", async () => {
  const script = `${fill("/tmp/a", 30)}; ${fill("/dev/shm/b", 30)}; sleep 25`;
  expect((await (await limited("bubblewrap")).sh(script)).ending).toMatchObject({ limit: "disk" });
  const { sh } = await limited("bubblewrap", { memory: 50e6, disk: 1e9 });
  expect((await sh(script)).ending).toMatchObject({ limit: "memory" });
});
