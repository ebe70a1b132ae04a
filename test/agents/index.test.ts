import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkAgent } from "../../src/agents/index.js";
import { SetupError } from "../../src/common/errors.js";
import { workplace } from "./workplace.js";

const CLAUDE = { kind: "claude" as const, args: [], mounts: [], env: {} };

test("a missing CLI is named, with how to install it", async () => {
  const { root } = await workplace();
  const check = () => checkAgent("sonnet", CLAUDE, { PATH: root });
  expect(check).toThrow(SetupError);
  expect(check).toThrow(/agents\.sonnet needs claude.*npm install -g @anthropic-ai\/claude-code/);
});

test("a CLI is found on the service's PATH or the agent's own, and is not run", async () => {
  const { root, home } = await workplace({ claude: '#!/bin/sh\n: > "$0.ran"\n' });
  checkAgent("sonnet", CLAUDE, { PATH: `${home}:${root}` });
  checkAgent("sonnet", { ...CLAUDE, env: { PATH: root } }, { PATH: home });
  expect(existsSync(join(root, "claude.ran"))).toBe(false);
});

test.each(["missing.sh", "plain.txt", "checkout"])("%s is refused as a command", async (name) => {
  const { root } = await workplace({ "plain.txt": "words" });
  const check = () =>
    checkAgent("mine", { kind: "command", command: [join(root, name)], env: {}, mounts: [] }, {});
  expect(check).toThrow(`${name}, which is not an executable file`);
});

test("a program that has gone since start-up is a failed run, and nothing is started", async () => {
  const { root, run, started } = await workplace();
  expect(await run(CLAUDE, { environment: { PATH: root } })).toMatchObject({
    failure: { kind: "crash", summary: expect.stringMatching(/^could not be started: .*not on PATH/) },
  });
  expect(started).toEqual([]);
});
