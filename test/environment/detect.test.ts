import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { detectAgents } from "../../src/agents/detect.js";
import { detectProject } from "../../src/environment/detect/project.js";

async function folder(files: Record<string, string>) {
  const dir = await mkdtemp(join(tmpdir(), "cs-detect-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), text, { mode: 0o755 });
  }
  return dir;
}
const node = (script: string, more = {}) => ({
  "package.json": JSON.stringify({ scripts: { test: script }, ...more }),
});

test.each([
  [{ ...node("vitest"), "package-lock.json": "{}" }, "npm ci", /^npm test -- --run .*junit/, true],
  [{ ...node("vitest"), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", /^pnpm test --run/, true],
  [{ ...node("jest"), "yarn.lock": "__metadata:" }, "yarn install --immutable", /^yarn test$/, false],
  [
    node("jest", { devDependencies: { "jest-junit": "1" } }),
    "npm install --no-package-lock",
    /jest-junit$/,
    true,
  ],
  [node("vitest run && tsc"), undefined, /^npm test$/, false],
  [{ "pytest.ini": "" }, undefined, /^python3 -m pytest/, true],
  [{ "pyproject.toml": "[tool.pytest]", "uv.lock": "" }, "uv sync --frozen", /^uv run/, true],
  [{ "go.mod": "", Makefile: "test:\n" }, "go mod download", /^go test/, false],
  [{ "Cargo.toml": "" }, "cargo fetch", /^cargo test$/, false],
  [{ "pom.xml": "", mvnw: "" }, undefined, /^\.\/mvnw/, true],
  [{ Makefile: "test := 1\ncheck: all\n" }, undefined, /^make check$/, false],
])("%j", async (files, setup, run, junit) => {
  const found = await detectProject(await folder(files));
  expect(found.setup).toBe(setup);
  expect(found.checks.test?.run).toMatch(run);
  expect(found.checks.test?.junit !== undefined).toBe(junit);
});

test("the command for node:test writes its report", async () => {
  const cwd = await folder({ ...node("node --test a.js"), "a.js": "require('node:test')('adds', () => {})" });
  const { run, junit } = (await detectProject(cwd)).checks.test!;
  await execa(run, { cwd, shell: true });
  expect(await readFile(join(cwd, junit!), "utf8")).toContain('<testcase name="adds"');
});

test("npm's placeholder is no check, and a broken manifest is named", async () => {
  expect(await detectProject(await folder(node('echo "Error: no test specified"')))).toEqual({ checks: {} });
  await expect(detectProject(await folder({ "package.json": "{" }))).rejects.toThrow("package.json is not");
});

test("agents on PATH are found, those with a key first, and a login counts for nothing", async () => {
  const logins = [
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".copilot/config.json",
  ];
  const dir = await folder(
    Object.fromEntries(["claude", "codex", "gemini", "copilot", ...logins].map((name) => [name, ""])),
  );
  expect(detectAgents({ PATH: dir, HOME: dir, GEMINI_API_KEY: "dummy" })).toEqual([
    { kind: "gemini", program: join(dir, "gemini"), key: "GEMINI_API_KEY" },
    { kind: "claude", program: join(dir, "claude") },
    { kind: "codex", program: join(dir, "codex") },
    { kind: "copilot", program: join(dir, "copilot") },
  ]);
  expect(detectAgents({ HOME: dir })).toEqual([]);
});
