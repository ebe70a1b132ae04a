import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { configOf } from "../../../src/cli/run/setup/choices.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";

test("a detected check that is kept out of the proof is accepted", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "cs-choices-"));
  onTestFinished(() => removeTree(stateDir));
  const checks = { types: { run: "npm run test:types", proof: false }, test: { run: "npm test" } };
  const agent = { name: "claude", settings: { kind: "claude" } };
  const choices = { configFile: null, agent, repo: "shop", base: "main", checks };
  const { repos } = await configOf({ stateDir, gitDir: stateDir }, choices, {});
  expect(repos.shop.checks).toMatchObject(checks);
  expect(repos.shop.checks.test.proof).toBeUndefined();
});
