import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FIX_WITH_TEST, NODE_TEST, SHOP } from "./support/shop.js";
import { startWorld } from "./support/world.js";

/** Takes a fix through its audit, and counts the runs of each check. `checks` come before the tests. */
async function runsOf(checks: Record<string, string>, before: string, repo: object = {}) {
  const world = await startWorld({ files: SHOP, idle: true });
  const log = join(world.dir, "runs.log");
  const logged = Object.entries(checks).map(([name, run]) => [name, `echo ${name} >> ${log}; ${run}`]);
  const tests = { run: `echo test >> ${log}; ${before} && ${NODE_TEST}`, junit: "report.xml" };
  const settings = { ...repo, checks: { ...Object.fromEntries(logged), test: tests } };
  await world.configure({ linear: undefined, repos: { "acme/api": settings } });
  await world.start();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: FIX_WITH_TEST });
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toContain("1 new test fails without this change");
  await issue.reaches("done");
  const counts: Record<string, number> = {};
  for (const name of (await readFile(log, "utf8")).trim().split("\n")) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

test("a check runs on each tree only if it leaves something that the tests could need", async () => {
  const checks = {
    lint: "echo x > .eslintcache; mkdir -p ~/.npm/_logs; echo x > ~/.npm/_logs/1.log; git status",
    build: "mkdir dist; cp cart.mjs dist",
    types: "mkdir -p .mypy_cache/3; echo x > .mypy_cache/3/cart",
    tools: "mkdir -p ~/.cache/browser; echo x > ~/.cache/browser/bin",
    migrate: "true",
  };
  const runs = await runsOf(checks, "cmp cart.mjs dist/cart.mjs && test -f ~/.cache/browser/bin");
  const { test: trees } = runs;
  expect(trees).toBeGreaterThan(2);
  expect(runs).toEqual({ lint: 1, types: 1, build: trees, tools: trees, migrate: trees, test: trees });
});

test("beside a server, every earlier check but a linter runs on each tree", async () => {
  const runs = await runsOf({ lint: "true", biome: "true", load: "true" }, "true", { teardown: "true" });
  expect(runs).toMatchObject({ lint: 1, biome: 1, load: runs.test });
});
