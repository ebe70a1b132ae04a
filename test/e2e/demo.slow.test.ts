import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";

test("the demo says what stands in for what, tells its three stories and exits 0", async () => {
  const cwd = join(import.meta.dirname, "../..");
  const { stdout } = await execa(process.execPath, ["--import", "tsx", "demo/main.ts", "--once"], { cwd });
  expect(stdout).toMatch(/are stand-ins[\s\S]*a script, not a model/);
  expect(stdout).toMatch(/dashboard: http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}\n/);
  expect(stdout.match(/ended \w+ on attempt \d/g)).toEqual([
    "ended done on attempt 1",
    "ended done on attempt 2",
    "ended stuck on attempt 3",
  ]);
  for (const part of ["ENG-1 → rework", "## Audit passed", "## Stuck", "ping on Slack"])
    expect(stdout).toContain(part);
});
