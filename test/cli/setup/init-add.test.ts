import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "./fixture.js";

const FILES = {
  "package.json": JSON.stringify({ scripts: { build: "tsc", test: "vitest" } }),
  "package-lock.json": "{}",
  ".github/workflows/ci.yml": `on: pull_request
jobs:
  test:
    services: { db: { image: postgres } }
    env: { MODE: test }
    steps: [{ run: npm ci }, { run: npm run build }, { run: npm test }]
`,
};
const HEAD = "# Ours.\ngithub:   { token: a-dummy-token }   # aligned\n";
const TAIL = "\n# The agents.\nagents:\n    mine: {kind: command, command: [/bin/true]}\n";
const WEB = "repos:\n    acme/web:   # the site\n        checks: {test: 'make test'}\n";

async function withConfig(text: string, remote?: string) {
  const project = await createProject(FILES, remote);
  await writeFile(join(project.cwd, "countersign.yaml"), text);
  return project;
}

test("init --add puts the detected repo after the others, and changes no other line", async () => {
  const project = await withConfig(HEAD + WEB + TAIL);
  expect(await project.cli("init", "--add")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Added acme/api"),
  });
  const text = await project.read("countersign.yaml");
  expect(text.replace(/ {4}acme\/api:\n(?: {8}.*\n)+/, "")).toBe(HEAD + WEB + TAIL);
  const { repos } = await project.config();
  expect(Object.keys(repos)).toEqual(["acme/web", "acme/api"]);
  expect(repos["acme/api"]).toMatchObject({
    install: { run: "npm ci" },
    services: { postgres: "postgres" },
    setup: "npm run build",
    env: { MODE: "test" },
    checks: { test: { junit: ["countersign-test.xml"], focus: expect.stringContaining("{files}") } },
  });
  expect(repos["acme/api"]!.url).toBeUndefined();

  expect(await project.cli("init", "--add", "--repo", "Acme/API")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("acme/api is already in"),
  });
  expect(await project.read("countersign.yaml")).toBe(text);
});

test.each([
  ["no repos", TAIL],
  ["an empty key", `repos: # none yet\n${TAIL}`],
  ["an empty map", `repos: {}\n${TAIL}`],
  ["a map in braces", `repos: { acme/web: { url: /srv/web } }\n${TAIL}`],
  ["JSON", JSON.stringify({ agents: { mine: { kind: "command", command: ["/bin/true"] } } })],
  ["Windows line ends", (HEAD + WEB + TAIL).replaceAll("\n", "\r\n")],
])("init --add works on a config with %s", async (_name, before) => {
  const project = await withConfig(before, "git@git.acme.example:acme/api.git");
  expect(await project.cli("init", "--add", "--setup", "make deps", "--check", "make test")).toMatchObject({
    code: 0,
  });
  const repo = (await project.config()).repos["acme/api"]!;
  expect(repo).toMatchObject({ url: "git@git.acme.example:acme/api.git", setup: "make deps" });
  expect([repo.install, repo.services]).toEqual([undefined, {}]);
  const after = await project.read("countersign.yaml");
  for (const comment of before.match(/#.*\r?\n/g) ?? []) expect(after).toContain(comment);
});

test("init --add needs a config", async () => {
  const project = await createProject(FILES);
  expect(await project.cli("init", "--add")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/countersign.yaml does not exist.*leave out --add/),
  });
});

test("a result that does not load leaves the config as it was", async () => {
  // The entries come from elsewhere, so there is no place under `repos` for one more.
  const before = `tiers: &none {}\nrepos: *none\n${TAIL}`;
  const project = await withConfig(before);
  const names = await readdir(project.cwd);
  expect(await project.cli("init", "--add")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/acme\/api could not be added, so .* is unchanged.\nline \d/),
  });
  expect(await project.read("countersign.yaml")).toBe(before);
  expect(await readdir(project.cwd)).toEqual(names);
});
