import { fileURLToPath } from "node:url";
import { Liquid, LiquidError, type Template } from "liquidjs";
import { messageOf } from "../common/errors.js";
import { suggest, type Problem } from "./problems.js";
import { isMapping, YamlFile } from "./yaml-file.js";

const SHIPPED_FILE = fileURLToPath(new URL("../../prompts.yaml", import.meta.url));

const KEYS = ["worker.system", "worker.task", "audit.system", "audit.task", "rework.addendum"] as const;
type PromptKey = (typeof KEYS)[number];

/** Each template is tried with these at start-up. */
const SAMPLE = {
  identifier: "acme/api#12",
  title: "Totals leave out tax",
  description: "Add the tax.",
  comments: "Round once.",
  guidance: "Keep money in cents.",
  url: "https://github.com/acme/api/issues/12",
  repo: "acme/api",
  baseBranch: "main",
  worktreePath: "/checkout",
  tier: "medium",
  attempt: 2,
  maxAttempts: 3,
  gaps: "An empty cart has no total.",
  checks: "npm test",
};
export type PromptVariables = typeof SAMPLE;

const FILE_TAGS = ["include", "render", "layout", "block"];

export interface Prompts {
  /** Values are inserted once. Whatever they hold is never read as a template. */
  render(key: PromptKey, variables: PromptVariables): string;
}

/** The shipped prompts, with those of `overlayFile` laid over them key by key. */
export async function loadPrompts(overlayFile?: string): Promise<Prompts> {
  const liquid = createLiquid();
  const shipped = await YamlFile.read(SHIPPED_FILE, "Install Countersign again.");
  const templates = compileFile(liquid, shipped);
  const missing = KEYS.filter((key) => !templates.has(key));
  shipped.refuse(missing.map((key) => ({ path: [key], message: "This prompt is required. Put it back." })));

  if (overlayFile !== undefined) {
    const overlay = await YamlFile.read(overlayFile, "Create it, or correct `prompts` in the config.");
    for (const [key, template] of compileFile(liquid, overlay)) templates.set(key, template);
  }
  return {
    render: (key, variables) => String(liquid.renderSync(templates.get(key) ?? [], { ...variables })),
  };
}

function createLiquid(): Liquid {
  // With jsTruthy, `{% if gaps %}` is false for an empty text, as most people expect.
  const liquid = new Liquid({ strictVariables: true, strictFilters: true, jsTruthy: true, templates: {} });
  for (const tag of FILE_TAGS) delete liquid.tags[tag];
  return liquid;
}

function compileFile(liquid: Liquid, yaml: YamlFile): Map<string, Template[]> {
  const templates = new Map<string, Template[]>();
  const problems: Problem[] = [];
  for (const { path, value } of leavesOf(yaml.data, [])) {
    const key = path.join(".");
    if (!KEYS.some((known) => known === key)) {
      problems.push({ path, message: `Unknown prompt. ${suggest(key, KEYS)}` });
    } else if (templates.has(key)) {
      problems.push({ path, message: "This prompt is given twice, nested and dotted. Keep one of the two." });
    } else if (typeof value === "string") {
      const { template, faults } = compile(liquid, value);
      templates.set(key, template);
      problems.push(
        ...faults.map(({ row, message }) => ({ path, message, line: yaml.lineWithin(path, row) })),
      );
    } else if (value !== null) {
      problems.push({
        path,
        message: 'A prompt is text. Write "|" after the key, and the text indented below.',
      });
    }
  }
  yaml.refuse(problems);
  return templates;
}

/** Nested and dotted keys come to the same. */
function leavesOf(value: unknown, path: string[]): { path: string[]; value: unknown }[] {
  const isGroup = path.length === 0 || KEYS.some((key) => key.startsWith(`${path.join(".")}.`));
  if (isGroup && value === null) return [];
  if (!isMapping(value) || path.join(".").includes(".")) return [{ path, value }];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

interface Fault {
  row: number;
  message: string;
}

function compile(liquid: Liquid, source: string): { template: Template[]; faults: Fault[] } {
  try {
    const template = liquid.parse(source);
    const faults = unknownVariables(liquid, template);
    if (faults.length === 0) liquid.renderSync(template, { ...SAMPLE });
    return { template, faults };
  } catch (error) {
    if (!(error instanceof LiquidError)) throw error;
    const cause = messageOf(error).replace(/, line:\d+, col:\d+$/, "");
    const message = `The template is not valid: ${cause}. ${adviceFor(liquid, cause)}`;
    return { template: [], faults: [{ row: error.token.getPosition()[0] ?? 1, message }] };
  }
}

/** Reads the template rather than running it, so that a branch that is seldom taken is checked too. */
function unknownVariables(liquid: Liquid, template: Template[]): Fault[] {
  const known = Object.keys(SAMPLE);
  return Object.values(liquid.analyzeSync(template, { partials: false }).globals)
    .flat()
    .filter((variable) => !known.includes(String(variable).replace(/\.size$/, "")))
    .map((variable) => ({
      row: variable.location.row,
      message: `Unknown variable "${String(variable)}". ${suggest(String(variable), known)}`,
    }));
}

function adviceFor(liquid: Liquid, cause: string): string {
  const filter = /^undefined filter: (\S+)/.exec(cause)?.[1];
  if (filter) return suggest(filter, Object.keys(liquid.filters));
  if (FILE_TAGS.some((tag) => cause.includes(`tag "${tag}"`)))
    return "Prompts read no files. Paste the text in.";
  return "Correct it, or put literal braces between {% raw %} and {% endraw %}.";
}
