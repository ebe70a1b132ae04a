import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workplace } from "./workplace.js";

// A script takes the CLI's place here. claude.agents.test.ts runs the real one.
const CLI = "lib/node_modules/@anthropic-ai/claude-code/bin/claude";
const CONFIG = { kind: "claude" as const, args: [], mcp: {}, mounts: [], env: {} };

async function installed(script = 'echo "{}"') {
  const place = await workplace({ [CLI]: `#!/bin/sh\n${script}\n` });
  await symlink(join(place.root, CLI), join(place.root, "claude"));
  return place;
}

test("the package behind the link on PATH is readable, and extra arguments come last", async () => {
  const { root, run, started } = await installed();
  await run({ ...CONFIG, args: ["--max-turns", "9"] }, { environment: { PATH: root } });
  expect(started[0]?.argv[0]).toBe(join(root, CLI));
  expect(started[0]?.argv.slice(-2)).toEqual(["--max-turns", "9"]);
  expect(started[0]?.readable).toContain(join(root, "lib/node_modules/@anthropic-ai/claude-code"));
});

test.each([
  {
    story: "the service's account when its config has none",
    own: {},
    account: { ANTHROPIC_API_KEY: "service-key", ANTHROPIC_BASE_URL: "http://service.test" },
  },
  {
    story: "only its own account when its config has one",
    own: { CLAUDE_CODE_OAUTH_TOKEN: "own-token" },
    account: { CLAUDE_CODE_OAUTH_TOKEN: "own-token" },
  },
])("it gets $story, and never the repo's", async ({ own, account }) => {
  const { root, run, started } = await installed();
  const environment = {
    PATH: root,
    ANTHROPIC_API_KEY: "service-key",
    ANTHROPIC_BASE_URL: "http://service.test",
    GITHUB_TOKEN: "tracker-token",
  };
  const repo = { ANTHROPIC_AUTH_TOKEN: "repo-token", ANTHROPIC_BASE_URL: "http://repo.test", CI: "1" };

  await run({ ...CONFIG, env: own as Record<string, string> }, { environment, env: repo, relays: false });

  const given = Object.entries(started[0]!.env).filter(([name]) => !/_DISABLE_|_RETRIES$/.test(name));
  expect(Object.fromEntries(given)).toEqual({ ...account, CI: "1" });
});

test("a silent run is stopped", async () => {
  const { root, run } = await installed("exec sleep 60");
  const result = await run(CONFIG, { environment: { PATH: root }, limits: { run: 50_000, silence: 50 } });
  expect(result).toMatchObject({
    failure: { kind: "silence", summary: expect.stringContaining("without output") },
  });
});
