// Writes the commands that were found as shell lines that work outside the scripts and jobs that they came from.
import { posix } from "node:path";
import { type ProjectCommand, withInner } from "./commands.js";
import type { ProjectFiles } from "./files.js";
import { launcherFor } from "./node-package.js";
import type { ProposedCheck } from "./proposal.js";
import { STACKS } from "./stacks.js";
import { unquoted } from "./wrappers.js";

const MAX_PARTS = 12;
const TAKES_PATH =
  /^(?:-[crpI]|--(?:config|require|import|loader|experimental-loader|preload|env-file|file|ignore|deselect|exclude|rootdir|rootDir|root|dir|project|tsconfig|testPathIgnorePatterns))$/;
const COVERAGE =
  / (?:--cov(?:-(?:report|config|fail-under))?(?:=\S+| (?!-)\S+)|--cov(?:erage|-\w+)?(?:[.=]\S+)?)(?= |$)/g;

/** A wrapper around a runner that can write a report is replaced by its parts. Any other command stays whole. */
export function separate(command: ProjectCommand): ProjectCommand[] {
  if (command.role !== "test" || !command.isSeparable) return [command];
  const parts = command.inner.flatMap(separate).filter(({ runner }) => !runner?.isUnfit);
  const tests = parts.filter(({ role }) => role === "test");
  if (!tests.some(({ runner }) => runner?.check) || tests.length > MAX_PARTS) return [command];
  // Every part counted in the wrapper. An unknown one prepares for the tests, or after them is a check.
  const firstTest = parts.findIndex(({ role }) => role === "test");
  return parts.map((part, index) =>
    part.role === "other" ? { ...part, role: index < firstTest ? "build" : "lint" } : part,
  );
}

/** Whether a command can be proposed: nothing in it is left for CI to fill in, and the install is all that it needs. */
export function isUsable(command: ProjectCommand, files: ProjectFiles): boolean {
  const { written, assignments, cwd, role } = command;
  const runners = withInner(command).flatMap(({ runner }) => (runner?.role === "test" ? [runner] : []));
  if (role === "test" && runners.length > 0 && runners.every(({ isUnfit }) => isUnfit)) return false;
  return files.has(cwd) && !/[$`]/.test([...written, ...assignments].join(" "));
}

export function testCheck(command: ProjectCommand, files: ProjectFiles, report: string): ProposedCheck {
  const { runner, words, cwd } = command;
  if (!runner?.check) return { run: shellLine(command, files) };
  const tidy = (some: string[]): string =>
    runner.drop ? some.join(" ").replace(runner.drop, "") : some.join(" ");
  const isTestPath = (word: string, index: number): boolean =>
    index > (/^(?:go|bun|react-scripts|craco)$/.test(words[0] ?? "") ? 1 : 0) &&
    !word.startsWith("-") &&
    !TAKES_PATH.test(words[index - 1] ?? "") &&
    words[index - 1] !== "--cov" &&
    (/\*|\.\.\.$/.test(word) || files.has(cwd, unquoted(word)));
  const [line, bare] = [tidy(words), tidy(words.filter((word, index) => !isTestPath(word, index)))];
  const launcher = launcherOf(command, files);
  const check = runner.check({
    line: launcher + line,
    bare: launcher + bare.replace(COVERAGE, ""),
    report,
    files,
    cwd,
  });
  const withVariables = (text: string): string => [...command.assignments, text].join(" ");
  return {
    ...check,
    run: withVariables(check.run),
    ...(check.focus && { focus: withVariables(check.focus) }),
  };
}

export function shellLine(command: ProjectCommand, files: ProjectFiles): string {
  return [...command.assignments, launcherOf(command, files) + command.words.join(" ")].join(" ");
}

/** What must stand before the program, with its space, so that the installed one is found. */
function launcherOf(command: ProjectCommand, files: ProjectFiles): string {
  const { words, written, cwd, stack, runner, inPackageScript } = command;
  const [program = ""] = words;
  if (stack === "python" || /^(?:uv|poetry|python[\d.]*)$/.test(written[0] ?? "")) {
    const venv = posix.relative(cwd, posix.join(STACKS.python.top(files, cwd) ?? cwd, ".venv/bin"));
    const path = `PATH="$PWD/${venv}:$PATH"`;
    // `python -m` also works where a copied venv's scripts name the folder that it was made in.
    return runner && !program.startsWith("python") ? `${path} python -m ` : `${path} `;
  }
  if (program.includes("/") || /^(?:node|npm|pnpm|yarn|bun|deno|make|sh|bash|rm|mkdir|cp|mv)$/.test(program))
    return "";
  if (stack === "ruby" || written[0] === "bundle") return "bundle exec ";
  const isPackage = stack
    ? stack === "node"
    : inPackageScript || /^(?:npx|bunx|pnpm|yarn)$/.test(written[0] ?? "");
  return isPackage ? `${launcherFor(files, cwd, program)} ` : "";
}
