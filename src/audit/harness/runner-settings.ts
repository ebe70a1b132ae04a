// Tells the settings and flags that configure a runner from others that only share their names.
import { posix } from "node:path";
import { languageOf, roleOf } from "../change/roles.js";
import { type Setting, settingsOf } from "./settings.js";

/** The parts of each manifest that configure the checks. */
export const HARNESS_KEYS: Record<string, string> = {
  "package.json": "jest mocha ava tap c8 nyc babel eslintConfig eslintIgnore jest-junit",
  "pyproject.toml":
    "tool.pytest tool.coverage tool.tox tool.mypy tool.pyright tool.ruff tool.pylint tool.flake8 project.entry-points.pytest11",
  "Cargo.toml":
    "lints workspace.lints workspace.default-members profile.test package.autotests lib.test lib.doctest lib.harness",
};
export const INI_SECTION = /^\[(?:tool:pytest|coverage:|flake8|mypy|pylint|tox:|testenv)/;

/** Tables whose keys are the project's own names, or that describe its build. */
const PRODUCT_TABLE =
  /(?:^|\.)(?:exports|imports|bin|alias|paths|moduleNameMapper|globals|define|build|entry|input)\./;
const TAKES_FILE = /(?:^|\.)(?:setupFiles\w*|global(?:Setup|Teardown)|require)$/;
const TAKES_FILE_OR_PACKAGE =
  /(?:^|\.)(?:reporters?|testResultsProcessor|(?:testR|r)unner|testSequencer|testEnvironment|extends|preset)$/;
/** Runners prefer these built-ins to a file of the same name. Mocha tries any other bare word as a path. */
const BUILT_IN =
  /^(?:node|jsdom|default|basic|verbose|summary|spec|dot|tap|list|line|min|progress|doc|markdown|json|html|text|lcov|clover|cobertura|junit|xunit|github|blob)$/;

export async function runnerSettingsOf(path: string, text: string): Promise<Setting[]> {
  const settings = (await settingsOf(path, text)).filter(({ key }) => !PRODUCT_TABLE.test(key));
  if (roleOf(path) !== "manifest") return settings;
  const name = posix.basename(path);
  if (name === "setup.cfg") return settings.filter(({ key }) => INI_SECTION.test(`[${key}`));
  const tables = HARNESS_KEYS[name]?.split(" ") ?? [];
  return settings.filter(({ key }) => tables.some((table) => key.startsWith(`${table}.`)));
}

export function settingLoadsFile(path: string, key: string, value: string): boolean {
  // Outside Bun's config, `preload` is a part of an Electron app.
  if (/(?:^|\.)preload$/.test(key)) return path.endsWith("bunfig.toml");
  return TAKES_FILE.test(key) || (TAKES_FILE_OR_PACKAGE.test(key) && !BUILT_IN.test(value));
}

/** `path` is the file that the flag's `value` could mean. To a linter, `-p` and `-r` name the code to check. */
export function flagLoadsFile(program: string, flag: string, value: string, path: string): boolean {
  if (flag === "-p")
    return languageOf(path) === null || !/^(?:mypy|pylint|pyright|cargo|go|tsc)$/.test(program);
  if (flag === "-r") return languageOf(path) !== "python";
  return !flag.includes("reporter") || !BUILT_IN.test(value);
}
