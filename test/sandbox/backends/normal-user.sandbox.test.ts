import { chownSync } from "node:fs";
import { execa } from "execa";
import { expect, it } from "vitest";
import { scratch } from "../runner-fixture.js";

const NOBODY = 65_534;

// Bubblewrap takes other paths through the kernel for root and for others, so a run as root covers both.
it.runIf(process.getuid?.() === 0)(
  "passes the same tests as a normal user",
  { timeout: 300_000 },
  async () => {
    const home = scratch();
    chownSync(home, NOBODY, NOBODY);
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project", "sandbox"];
    const readOnly = ["--configLoader", "runner", "--no-cache"];
    const { exitCode, all } = await execa(
      process.execPath,
      [...vitest, ...readOnly, "test/sandbox/backends", "test/e2e"],
      {
        uid: NOBODY,
        gid: NOBODY,
        env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
        extendEnv: false,
        all: true,
        reject: false,
      },
    );
    expect(exitCode === 0 ? "passed" : all).toBe("passed");
  },
);
