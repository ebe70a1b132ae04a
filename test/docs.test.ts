import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { configJsonSchema, type ConfigKey, keysOf } from "../scripts/docs/config-keys.js";
import { generatedFiles } from "../scripts/docs/generated-files.js";
import { createProgram, runCli } from "../src/cli/program.js";

const ROOT = join(import.meta.dirname, "..");
const MAX_MANUAL_WORDS = 12_000;

const pagesIn = (folder: string) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const MANUAL = pagesIn("docs");
const REFERENCE = pagesIn("docs/reference");
const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...MANUAL, ...REFERENCE];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const allText = PAGES.map(read).join("\n");
const undescribed = (keys: ConfigKey[]) =>
  keys.filter(({ schema }) => !schema.description).map(({ path }) => path);

test("the manual stays within its word limit", () => {
  const words = MANUAL.flatMap((page) => read(page).trim().split(/\s+/));
  expect(words.length).toBeLessThanOrEqual(MAX_MANUAL_WORDS);
});

test("the generated files are current: `npm run docs` writes them", async () => {
  for (const { path, text } of await generatedFiles()) expect(readFileSync(path, "utf8"), path).toBe(text);
});

test("every config key has a description, and a row under its full path", () => {
  const keys = keysOf(configJsonSchema());
  const paths = keys.map(({ path }) => path);
  expect(paths).toEqual(
    expect.arrayContaining([
      "github.app.id",
      "repos.NAME.checks.NAME.junit",
      "agents.NAME.mcp.NAME.env",
      "workflows.NAME.steps[].verify.run",
      "notify[].routingKey",
      "sandbox.wrapper",
    ]),
  );
  expect(undescribed(keys)).toEqual([]);
  const page = read("docs/reference/config.md");
  expect(paths.filter((path) => !page.includes(`\n| \`${path}\` `))).toEqual([]);
});

test("every command's help has an example", async () => {
  let help = "";
  const stream = { write: (text: string) => (help += text) };
  const terminal = { cwd: ROOT, environment: {}, stdout: stream, stderr: stream };
  const commands = createProgram(terminal).commands.map((command) => command.name());
  expect(commands).toEqual(expect.arrayContaining(["serve", "step", "doctor"]));
  for (const command of commands) {
    help = "";
    await runCli([command, "--help"], terminal);
    expect(help).toContain(`  countersign ${command}`);
  }
});

test("every page is listed in its index", () => {
  expect(MANUAL.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  const index = "docs/reference/README.md";
  expect(REFERENCE.filter((page) => page !== index && !read(index).includes(`(${basename(page)})`))).toEqual(
    [],
  );
});

test("every page that the source or the Docker files name exists", () => {
  const sources = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join("src", name));
  // A path in backticks is an example from a user's repository.
  const named = ["Dockerfile", "docker-compose.yml", ...sources].flatMap(
    (file) => read(file).match(/(?<!`)\bdocs\/[\w/-]+\.md/g) ?? [],
  );
  expect(named).toContain("docs/reference/docker.md");
  expect(named.filter((page) => !PAGES.includes(page))).toEqual([]);
});

test("every link between pages leads to a page and a heading", () => {
  const anchorsOf = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(/^ *```[\s\S]*?^ *```/gm, "")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g),
    ].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

describe("the schema for editors", () => {
  const shipped = JSON.parse(read("countersign.schema.json"));
  const validate = new Ajv({ allowUnionTypes: true }).compile(shipped);

  test("describes every key", () => {
    expect(undescribed(keysOf(shipped))).toEqual([]);
    expect(keysOf(shipped).map(({ path }) => path)).toContain("repos.NAME.checks.NAME.junit");
  });

  test("accepts each example in the manual, and no misspelt key", () => {
    const examples = [...allText.matchAll(/^ *```yaml\n([\s\S]*?)^ *```/gm)].map(([, yaml]) => parse(yaml!));
    const configs = examples.filter(
      (example) => Object.keys(example).every((key) => key in shipped.properties) && !example.worker?.system,
    );
    expect(configs.length).toBeGreaterThan(8);
    for (const config of configs)
      expect(validate(config), JSON.stringify([config, validate.errors])).toBe(true);
    expect(validate({ limits: { rework: 1 } })).toBe(false);
  });
});

test("the architecture page names only files that exist, and functions that they hold", () => {
  const page = read("docs/architecture.md");
  const exists = (path: string) => ["src", "."].some((folder) => existsSync(join(ROOT, folder, path)));
  const files = [...page.matchAll(/`([\w-]+\/[\w/-]+\.tsx?)`/g)].map(([, path]) => path!);
  expect(files.filter((path) => !exists(path))).toEqual([]);

  const calls = [...page.matchAll(/`(\w+)` +(?:\||in)\s+`([\w-]+\/[\w/-]+\.ts)`/g)];
  expect(calls.length).toBeGreaterThan(15);
  const missing = calls.filter(([, name, path]) => !new RegExp(`\\b${name}[( ]`).test(read(`src/${path}`)));
  expect(missing.map(([call]) => call)).toEqual([]);
});
