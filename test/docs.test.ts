import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { editorSchema } from "../scripts/editor-schema.js";
import { runCli } from "../src/cli/program.js";

const ROOT = join(import.meta.dirname, "..");
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const manual = PAGES.map(read).join("\n");
/** Only what stands in a code span counts, since many keys are ordinary words. */
const spans = [...manual.replace(/^ *```[\s\S]*?^ *```/gm, "").matchAll(/`([^`\n]+)`/g)].map(
  ([, span]) => span!,
);
const words = new Set(spans.flatMap((span) => span.split(/[^\w-]+/)));

function keysIn(schema: unknown): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  const own = "properties" in schema ? Object.keys(schema.properties as object) : [];
  return [...own, ...Object.values(schema).flatMap(keysIn)];
}

async function helpFor(...command: string[]) {
  let help = "";
  const stream = { write: (text: string) => (help += text) };
  await runCli([...command, "--help"], { cwd: ROOT, environment: {}, stdout: stream, stderr: stream });
  return help;
}

test("every config key is documented", () => {
  const keys = [...new Set(keysIn(editorSchema()))];
  expect(keys).toEqual(expect.arrayContaining(["webhookSecret", "junit", "onError"]));
  expect(keys.filter((key) => !words.has(key))).toEqual([]);
});

test("every command and flag is documented, and every command's help has an example", async () => {
  const listing = (await helpFor()).split("Examples:")[0]!;
  const commands = [...listing.matchAll(/^ {2}([a-z]+)/gm)].map(([, name]) => name!);
  expect(commands).toEqual(expect.arrayContaining(["serve", "step", "doctor"]));
  for (const command of commands.filter((name) => name !== "help")) {
    const help = await helpFor(command);
    const flags = [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)]
      .map(([, flag]) => flag!)
      .filter((flag) => flag !== "--help");
    expect(
      [command, ...flags].filter((word) => !words.has(word)),
      command,
    ).toEqual([]);
    expect(help).toContain(`  countersign ${command}`);
  }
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

  test("is up to date: `npm run schema` writes it", () => {
    expect(shipped).toEqual(editorSchema());
  });

  test("accepts each example in the manual, and no misspelt key", () => {
    const examples = [...manual.matchAll(/^ *```yaml\n([\s\S]*?)^ *```/gm)].map(([, yaml]) => parse(yaml!));
    const configs = examples.filter(
      (example) => Object.keys(example).every((key) => key in shipped.properties) && !example.worker?.system,
    );
    expect(configs.length).toBeGreaterThan(8);
    for (const config of configs)
      expect(validate(config), JSON.stringify([config, validate.errors])).toBe(true);
    expect(validate({ limits: { rework: 1 } })).toBe(false);
  });
});
