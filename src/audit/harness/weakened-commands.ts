import { type Language, languageOf, roleOf } from "../change/roles.js";
import type { Invocation, Reach } from "./reach.js";
import { selected, under } from "./selection.js";

/** One way in which the checks got weaker. At least one of `paths` caused it. */
export interface Weakening {
  paths: string[];
  fact: string;
}

const PURPOSES: [string, RegExp][] = [
  [
    "test",
    /^(?:vitest|jest|mocha|ava|tap|jasmine|playwright|pytest|unittest|tox|nox|gotestsum|mvnw?|gradlew?|(?:node|tsx) --test|(?:go|cargo|bun|deno) test|cargo nextest)$/,
  ],
  [
    "lint",
    /^(?:eslint|oxlint|biome|stylelint|ruff|flake8|pylint|golangci-lint|staticcheck|go vet|cargo clippy)$/,
  ],
  ["types", /^(?:tsc|vue-tsc|mypy|pyright|cargo check)$/],
  ["format", /^(?:prettier|black|gofmt|cargo fmt)$/],
  ["script", /^(?:node|tsx|python[\d.]*) \S*(?:test|check|lint|verify)/],
];
const ALSO_REPLACED_BY: Record<string, string[]> = { script: ["test"], format: ["lint"] };
const TOOL_LANGUAGES: [Language, RegExp][] = [
  ["python", /^(?:py|unittest|[tn]ox|ruff|flake8|mypy|black)/],
  ["go", /^(?:go|staticcheck)/],
  ["rust", /^cargo/],
  ["java", /^(?:mvn|gradle)/],
];
const RUNS_LESS =
  /^(?:-[kmtg]|-(?:run|skip|short|list)|--(?:test-name-pattern|testNamePattern|test-skip-pattern|test-only|f?grep|deselect|skip|filter|tests|shard|test-shard|changed\w*|only-?[cC]hanged|onlyFailures|lf|last-failed|co|collect-only|listTests|no-run|lib|exit-zero|noCheck|no-verify|no-cov|update-?[sS]napshots?|test-update-snapshots|snapshot-update|fail-never|dry-run|help|version)|-u|-fn|-D(?:skip\w*|test|groups|excludedGroups|maven\.test\.\w+(?:\.ignore)?|testFailureIgnore))(?:=(?!false)|$)/;
const EXCLUDES = /^--(?:ignore(?:-glob|-pattern)?|exclude|testPathIgnorePatterns)=(.*)/;
const TAKES_VALUE =
  /^(?:-[kmtgcprnoW]|-run|-skip|--(?:ignore(?:-glob|-pattern)?|exclude|testPathIgnorePatterns|deselect|grep|test-?name-?pattern|testNamePattern|import|require|loader|config|project|(?:test-)?reporter(?:-destination)?|outputFile|junit-?xml|junitfile|cov|cov-fail-under|fail-under|lines|branches|functions|statements|max-warnings|ext|timeout))$/;
const FLOOR =
  /^(--(?:(?:cov-)?fail-under[\w-]*|lines|branches|functions|statements|test-coverage-(?:lines|branches|functions)|coverage\.thresholds\.\w+))=([\d.]+)$/;
const STRICTNESS = /^(?:--strict|--check-coverage|--deny-warnings|--max-warnings=0|-race)$/;

/** Compares all that the commands run, so that moving a command between scripts is no loss. */
export function weakenedCommands(base: Reach, head: Reach, keptPaths: string[]): Weakening[] {
  const known = new Set(base.steps.map(toolOf));
  return [...known].flatMap((tool) => {
    const purpose = purposeOf(tool);
    if (!purpose) return [];
    const before = base.steps.filter((step) => toolOf(step) === tool);
    const same = head.steps.filter((step) => toolOf(step) === tool);
    const replacements = [purpose, ...(ALSO_REPLACED_BY[purpose] ?? [])];
    const successors = head.steps.filter(
      (step) => !known.has(toolOf(step)) && replacements.includes(purposeOf(toolOf(step)) ?? ""),
    );
    const after = same.length > 0 ? same : successors;
    // A JavaScript or Python script may still start the tool in a way that is not visible here.
    // The run with the base's harness covers that case.
    if (after.length === 0 && before.every(({ via }) => isStillRunProgram(via.at(-1) ?? "", head))) return [];
    const language = TOOL_LANGUAGES.find(([, pattern]) => pattern.test(tool))?.[0] ?? "js";
    const files = keptPaths.filter(
      (path) => languageOf(path) === language && (purpose !== "test" || roleOf(path) === "test"),
    );
    const paths = [...before, ...after].flatMap(({ via }) => via);
    const losses = lossesOf(before, after, purpose === "script" ? [] : files);
    return losses.map((loss) => ({ paths, fact: `\`${tool}\` ${loss}` }));
  });
}

function isStillRunProgram(path: string, head: Reach): boolean {
  return languageOf(path) !== null && head.files.has(path);
}

function lossesOf(before: Invocation[], after: Invocation[], files: string[]): string[] {
  if (after.length === 0) return ["is no longer run"];
  const enforced = (steps: Invocation[]): Invocation[] =>
    steps.filter(({ failureIgnored }) => !failureIgnored);
  if (enforced(before).length > 0 && enforced(after).length < Math.min(enforced(before).length, after.length))
    return ["can now fail without failing the check"];
  const still = new Set(after.flatMap((step) => coveredBy(step, files)));
  const lost = before.flatMap((step) => coveredBy(step, files)).find((path) => !still.has(path));
  const flags = (steps: Invocation[]): string[] => steps.flatMap(({ args }) => args);
  // Adding a filtered run is harmless if all the earlier runs remain.
  const keepsAll = before.every((step) => after.some((other) => other.args.join() === step.args.join()));
  return [
    ...(lost ? [`no longer covers ${lost}`] : []),
    ...(keepsAll ? [] : weakenedFlags(flags(before), flags(after))),
  ];
}

export function weakenedFlags(baseArgs: string[], headArgs: string[]): string[] {
  const [before, after] = [joinValues(baseArgs), joinValues(headArgs)];
  const floorOf = (name: string): number =>
    Number(after.find((flag) => flag.startsWith(`${name}=`))?.split("=")[1] ?? 0);
  const isLowered = (flag: string): boolean => {
    const [, name, floor] = FLOOR.exec(flag) ?? [];
    return name ? floorOf(name) < Number(floor) : STRICTNESS.test(flag) && !after.includes(flag);
  };
  return [
    ...after
      .filter((flag) => RUNS_LESS.test(flag) && !before.includes(flag))
      .map((flag) => `gains \`${flag}\``),
    ...before.filter(isLowered).map((flag) => `drops or lowers \`${flag}\``),
  ];
}

export function coveredBy({ args, cwd }: Pick<Invocation, "args" | "cwd">, files: string[]): string[] {
  const words = joinValues(args);
  const targets = words
    .map((word) => word.replace(/^--testPathPatterns?=/, ""))
    .filter((word) => !/^[-$]|^\d+$/.test(word))
    .filter(
      (word, index) =>
        index > 0 || !/^(?:run|test|check|vet|clippy|discover|nextest)$/.test(word) || args[0] !== word,
    )
    .filter((word) => selected([word.split("::")[0] ?? ""], cwd, files).length > 0);
  const exclusions = words.flatMap((word) => EXCLUDES.exec(word)?.[1] ?? []);
  const excluded = new Set(selected(exclusions, cwd, files));
  const included = targets.length > 0 ? selected(targets, cwd, files) : under(cwd, files);
  return included.filter((path) => !excluded.has(path));
}

function joinValues(args: string[]): string[] {
  return args.slice(0, 500).flatMap((arg, index) => {
    const takesValue = (flag = "", value = "-"): boolean => TAKES_VALUE.test(flag) && !value.startsWith("-");
    if (takesValue(args[index - 1], arg)) return [];
    return takesValue(arg, args[index + 1]) ? [`${arg}=${args[index + 1]}`] : [arg];
  });
}

function toolOf({ program, args }: Invocation): string {
  if (/^(?:c8|nyc)$/.test(program))
    return args.includes("--test") ? "node --test" : (args.find(purposeOf) ?? program);
  if (args.includes("--test") && /^(?:node|tsx)$/.test(program)) return "node --test";
  if (!/^(?:go|cargo|bun|deno|node|tsx|python[\d.]*)$/.test(program)) return program;
  return `${program} ${joinValues(args).find((arg) => !/^[-+]/.test(arg)) ?? ""}`;
}

function purposeOf(tool: string): string | undefined {
  return PURPOSES.find(([, pattern]) => pattern.test(tool))?.[0];
}
