import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkAgent } from "../../src/agents/index.js";
import { SetupError } from "../../src/common/errors.js";
import { agentSchema } from "../../src/config/schema/agents.js";
import { unsandboxedRunner } from "../support/runner.js";
import { workplace } from "./workplace.js";

const CLAUDE = agentSchema.parse({ kind: "claude" });
const PACKAGE = "node_modules/@anthropic-ai/claude-code";

function check(settings: object, PATH = "") {
  const config = agentSchema.parse({ kind: "claude", ...settings });
  return checkAgent("sonnet", config, { run: unsandboxedRunner(), environment: { PATH } });
}

test("a missing CLI is named, with how to install it", async () => {
  const { root } = await workplace();
  await expect(check({}, root)).rejects.toThrow(SetupError);
  await expect(check({}, root)).rejects.toThrow(
    /agents\.sonnet needs claude.*npm install -g @anthropic-ai\/claude-code/,
  );
});

test("a CLI from npm is found on the service's PATH or its own, and its version is read without running it", async () => {
  const { root, home } = await workplace({
    [`${PACKAGE}/claude`]: '#!/bin/sh\n: > "$0.ran"\n',
    [`${PACKAGE}/package.json`]: '{\n  "version": "2.10.0"\n}\n',
  });
  const folder = join(root, PACKAGE);
  await check({}, `${home}:${folder}`);
  await check({ env: { PATH: folder } }, home);
  await writeFile(join(folder, "package.json"), '{ "version": "2.1.40" }');
  await expect(check({}, folder)).rejects.toThrow(
    /needs claude 2\.1\.358 or later, but .* is 2\.1\.40\. Install/,
  );
  expect(existsSync(join(folder, "claude.ran"))).toBe(false);
});

test("any other CLI is asked for its version, without its key", async () => {
  const { root } = await workplace({
    claude: '#!/bin/sh\n[ -z "$ANTHROPIC_API_KEY" ] && echo "3.0.0 (Claude Code)"\n',
  });
  await expect(check({ env: { ANTHROPIC_API_KEY: "key" } }, root)).resolves.toBeUndefined();
});

test.each([
  ["echo 1.9.999", "is 1.9.999. Install"],
  ["echo hello", "`--version` printed no version (hello)"],
  ["echo needs Node 99.0.0 >&2; exit 1", "`--version` exited with code 1 (needs Node 99.0.0)"],
])("a CLI that answers with `%s` is refused", async (script, problem) => {
  const { root } = await workplace({ claude: `#!/bin/sh\n${script}\n` });
  await expect(check({}, root)).rejects.toThrow(problem);
});

test("a missing login file is named", async () => {
  const { root } = await workplace({ claude: "#!/bin/sh\necho 3.0.0\n" });
  const login = join(root, "login.json");
  await expect(check({ login }, root)).rejects.toThrow(
    `agents.sonnet.login is ${login}, which does not exist`,
  );
});

test.each(["missing.sh", "plain.txt", "checkout"])("%s is refused as a command", async (name) => {
  const { root } = await workplace({ "plain.txt": "words" });
  await expect(check({ kind: "command", command: [join(root, name)] })).rejects.toThrow(
    `${name}, which is not an executable file`,
  );
});

test("a program that has gone since start-up is a failed run, and nothing is started", async () => {
  const { root, run, started } = await workplace();
  expect(await run(CLAUDE, { environment: { PATH: root } })).toMatchObject({
    failure: { kind: "crash", summary: expect.stringMatching(/^could not be started: .*not on PATH/) },
  });
  expect(started).toEqual([]);
});
