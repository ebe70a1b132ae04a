import { fileURLToPath } from "node:url";
import { Liquid, LiquidError, type Template } from "liquidjs";
import { messageOf } from "../common/errors.js";
import { mapValues } from "../common/map-values.js";
import type { DecisionContext } from "../dispatch/decision.js";
import { flag, someTexts } from "./schema/values.js";
import { type Problem, suggest } from "./validation/problems.js";
import { isMapping, YamlFile } from "./yaml-file.js";

const SHIPPED_FILE = fileURLToPath(new URL("../../prompts.yaml", import.meta.url));

const KEYS = [
  "worker.system",
  "worker.task",
  "audit.system",
  "audit.task",
  "examiner.system",
  "examiner.task",
  "rework.addendum",
  "planner.system",
  "planner.task",
];
/** Every other group is a role that a step can have, but `examiner` only if the overlay defines it whole. */
const NOT_ROLES = ["audit", "rework", "planner"];
const ROLE_KEYS = ["system", "task", "readOnly", "sections"];
const TRAITS = { readOnly: flag, sections: someTexts };

/** Each template is tried with these at start-up. */
const SAMPLE = {
  identifier: "acme/api#12",
  title: "Totals leave out tax",
  description: "Add the tax.",
  comments: "Round once.",
  guidance: "Keep money in cents.",
  url: "https://git.example.com/acme/api/issues/12",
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
  roles: DecisionContext["roles"];
  /** Values are inserted once. Whatever they hold is never read as a template. */
  render(key: string, variables: PromptVariables): string;
  /** A step's prompt, which can also read the outputs of earlier steps. */
  renderStep(source: string, variables: PromptVariables, outputs: Record<string, string>): string;
  faultsIn(source: string, earlierSteps: string[]): string[];
}

interface Entries {
  templates: Map<string, Template[]>;
  traits: Map<string, unknown>;
}

/** The shipped prompts, with those of `overlayFile` laid over them key by key. */
export async function loadPrompts(overlayFile?: string): Promise<Prompts> {
  const liquid = createLiquid();
  const entries: Entries = { templates: new Map(), traits: new Map() };
  const { templates, traits } = entries;
  const shipped = await YamlFile.read(SHIPPED_FILE, "Install Countersign again.");
  readFile(liquid, shipped, entries);
  const missing = KEYS.filter((key) => !templates.has(key));
  shipped.refuse(missing.map((key) => ({ path: [key], message: "This prompt is required. Put it back." })));
  const advice = "Create it, or correct `prompts` in the config.";
  const shippedTemplates = new Map(templates);
  if (overlayFile !== undefined) readFile(liquid, await YamlFile.read(overlayFile, advice), entries);

  const isOverlaid = (key: string): boolean => templates.get(key) !== shippedTemplates.get(key);
  const roles = [...new Set([...templates.keys()].map(groupOf))].filter((name) =>
    name === "examiner"
      ? isOverlaid("examiner.system") && isOverlaid("examiner.task")
      : !NOT_ROLES.includes(name),
  );
  const traitsOf = (role: string): Prompts["roles"][string] => ({
    readOnly: flag.optional().parse(traits.get(`${role}.readOnly`)) ?? false,
    sections: someTexts.optional().parse(traits.get(`${role}.sections`)) ?? [],
  });
  return {
    roles: Object.fromEntries(roles.map((role) => [role, traitsOf(role)])),
    // A dispatch may name a role that has since left the file.
    render(key, variables) {
      const template = templates.get(key) ?? templates.get(key.replace(/^[^.]*/, "worker")) ?? [];
      return String(liquid.renderSync(template, { ...variables }));
    },
    renderStep(source, variables, outputs) {
      const steps = mapValues(outputs, (output) => ({ output }));
      return String(liquid.parseAndRenderSync(source, { ...variables, steps }));
    },
    faultsIn: (source, earlierSteps) =>
      compile(liquid, source, earlierSteps).faults.map(({ message }) => message),
  };
}

function groupOf(key: string): string {
  return key.replace(/\..*/, "");
}

function createLiquid(): Liquid {
  // With jsTruthy, `{% if gaps %}` is false for an empty text, as most people expect.
  const liquid = new Liquid({ strictVariables: true, strictFilters: true, jsTruthy: true, templates: {} });
  for (const tag of FILE_TAGS) delete liquid.tags[tag];
  return liquid;
}

function readFile(liquid: Liquid, yaml: YamlFile, { templates, traits }: Entries): void {
  const leaves = leavesOf(yaml.data, []).map((leaf) => ({ ...leaf, key: leaf.path.join(".") }));
  const written = leaves.filter(({ value }) => value !== null).map(({ key }) => key);
  const known = [...new Set([...KEYS, ...templates.keys()])];
  const isRole = (name: string): boolean =>
    /^[A-Za-z][\w-]*$/.test(name) &&
    !NOT_ROLES.includes(name) &&
    ["system", "task"].every((part) => [...known, ...written].includes(`${name}.${part}`));

  const problems = leaves.flatMap(({ path, key, value }, index): Problem[] => {
    const part = key.slice(groupOf(key).length + 1);
    const problem = (message: string): Problem[] => [{ path, message }];
    if (!known.includes(key) && !(isRole(groupOf(key)) && ROLE_KEYS.includes(part)))
      return problem(
        `Unknown prompt. ${suggest(key, known)} A role of your own needs both \`system\` and \`task\`.`,
      );
    if (leaves.findIndex((other) => other.key === key) < index)
      return problem("This prompt is given twice, nested and dotted. Keep one of the two.");
    if (value === null) return [];
    if (part === "readOnly" || part === "sections") {
      traits.set(key, value);
      return TRAITS[part].safeParse(value).error?.issues.flatMap(({ message }) => problem(message)) ?? [];
    }
    if (typeof value !== "string")
      return problem('A prompt is text. Write "|" after the key, and the text indented below.');
    const { template, faults } = compile(liquid, value, []);
    templates.set(key, template);
    return faults.map(({ row, message }) => ({ path, message, line: yaml.lineWithin(path, row) }));
  });
  yaml.refuse(problems);
}

/** Flattens nested keys, so that they equal their dotted form. */
function leavesOf(value: unknown, path: string[]): { path: string[]; value: unknown }[] {
  const isGroup = path.length === 0 || KEYS.some((key) => key.startsWith(`${path.join(".")}.`));
  if (isGroup && value === null) return [];
  if (!isMapping(value) || path.join(".").includes(".")) return [{ path, value }];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

interface TemplateProblem {
  row: number;
  message: string;
}

function compile(
  liquid: Liquid,
  source: string,
  steps: string[],
): { template: Template[]; faults: TemplateProblem[] } {
  try {
    const template = liquid.parse(source);
    const faults = unknownVariables(liquid, template, steps);
    const outputs = Object.fromEntries(steps.map((name) => [name, { output: "" }]));
    if (faults.length === 0) liquid.renderSync(template, { ...SAMPLE, steps: outputs });
    return { template, faults };
  } catch (error) {
    if (!(error instanceof LiquidError)) throw error;
    const cause = messageOf(error).replace(/, line:\d+, col:\d+$/, "");
    const message = `The template is not valid: ${cause}. ${adviceFor(liquid, cause)}`;
    return { template: [], faults: [{ row: error.token.getPosition()[0] ?? 1, message }] };
  }
}

/** Reads the template rather than running it, so that a branch that is seldom taken is checked too. */
function unknownVariables(liquid: Liquid, template: Template[], steps: string[]): TemplateProblem[] {
  const known = [...Object.keys(SAMPLE), ...steps.map((name) => `steps.${name}.output`)];
  const isKnown = (name: string): boolean => known.includes(name.replace(/\.size$/, ""));
  return Object.values(liquid.analyzeSync(template, { partials: false }).globals)
    .flat()
    .filter(({ segments }) => !isKnown(segments.map(String).join(".")))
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
