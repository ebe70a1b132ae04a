// Works out what each command of a script is for, following wrappers down to the programs that they run.
import { posix } from "node:path";
import { isCommandList, parseShell } from "../../common/shell.js";
import type { ProjectFiles } from "./files.js";
import { type CommandRole, type Runner, RUNNERS } from "./runners.js";
import type { StackName } from "./stacks.js";
import { openWrapper, unquoted, type Wrapper } from "./wrappers.js";

export interface ProjectCommand {
  role: CommandRole;
  name: string;
  cwd: string;
  /** The whole command, as written. */
  written: string[];
  /** The variables that are set for it, as `NAME=value`. */
  assignments: string[];
  /** The program and its arguments, without launchers such as `npx`. */
  words: string[];
  stack: StackName | undefined;
  runner?: Runner;
  /** Whether the programs of the installed packages are on its PATH. */
  inPackageScript: boolean;
  /** What a wrapper runs. */
  inner: ProjectCommand[];
  /** Whether running `inner` one by one does the same as the wrapper. */
  isSeparable: boolean;
}

interface ScriptScope {
  cwd: string;
  assignments?: string[];
  inPackageScript?: boolean;
  /** The wrappers that lead to the script. */
  callers?: string[];
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const LAUNCHER =
  /^(?:(?:uv run|poetry run|pipenv run|pdm run|coverage run|bundle exec|(?:p?npm|yarn) exec|bun x|npx|bunx|cross-env(?:-shell)?|env|time|exec|c8|nyc|xvfb-run|python[\d.]*(?: -[WX] ?\S+| -\w+)*(?= -m ))(?: (?:--(?:with|group|extra|python|source|reporter|rcfile|include|exclude)|-[rx]) \S+| -\S+)*|uv(?= pip)) /;
const NO_EFFECT = /^(?:cd|echo|printf|set|true|:|ls|cat|pwd|which|exit)$/;
const MAX_DEPTH = 8;

export function readCommands(files: ProjectFiles, script: string, scope: ScriptScope): ProjectCommand[] {
  const { commands, complete } = parseShell(script, { errexit: true });
  const exported = [...(scope.assignments ?? [])];
  return (complete ? commands : []).flatMap(({ written, cwd, failureIgnored }) => {
    if (written[0] === "export") exported.push(...written.slice(1).filter((word) => ASSIGNMENT.test(word)));
    if (written[0] === "export" || NO_EFFECT.test(written[0] ?? "")) return [];
    const where = {
      ...scope,
      cwd: posix.join(scope.cwd, cwd).replace(/(?<=.)\/$/, ""),
      assignments: exported,
    };
    const command = describe(files, written, where);
    return failureIgnored && command.role !== "publish" ? [{ ...command, role: "other" }] : [command];
  });
}

/** A command and all that it runs. */
export function withInner(command: ProjectCommand): ProjectCommand[] {
  return [command, ...command.inner.flatMap(withInner)];
}

function describe(files: ProjectFiles, written: string[], scope: ScriptScope): ProjectCommand {
  const { cwd, inPackageScript = false, callers = [] } = scope;
  const { words, assignments: own } = withoutLaunchers(written);
  const assignments = [...(scope.assignments ?? []), ...own];
  const command = { cwd, written, assignments, inPackageScript, inner: [], isSeparable: false };
  const key = `${cwd} ${words.join(" ")}`;
  const wrapper = callers.length < MAX_DEPTH && !callers.includes(key) && openWrapper(files, words, cwd);
  const direct = runnerOf(words);
  if (wrapper && direct?.role !== "publish") {
    const within = {
      assignments,
      inPackageScript: inPackageScript || wrapper.isPackageScript,
      callers: [...callers, key],
    };
    const inner = wrapper.scripts.flatMap(({ text, cwd: dir }) =>
      readCommands(files, text, { ...within, cwd: dir }),
    );
    const role = roleOf(wrapper, inner);
    const stack = wrapper.isPackageScript
      ? "node"
      : inner.find((each) => each.role === role && each.stack)?.stack;
    const isSeparable = wrapper.scripts.every(({ text }) => isCommandList(text));
    return { ...command, words, role, stack, name: wrapper.name, inner, isSeparable };
  }
  // `yarn jest` and `pnpm vitest` run a package's program.
  const launched = /^(?:pnpm|yarn|bun)$/.test(words[0] ?? "") ? words.slice(words[1] === "run" ? 2 : 1) : [];
  const used = direct || !runnerOf(launched) ? words : launched;
  const runner = runnerOf(used);
  const name = posix.basename(used[0] === "go" || used[0] === "cargo" ? (used[1] ?? "") : (used[0] ?? ""));
  return { ...command, words: used, role: runner?.role ?? "other", stack: runner?.stack, name, runner };
}

function withoutLaunchers(written: string[]): { words: string[]; assignments: string[] } {
  const assignments: string[] = [];
  let words = written;
  for (;;) {
    const [first = "", ...rest] = words;
    const line = [posix.basename(first), ...rest].map((word) => word.replace(/\s/g, "_")).join(" ");
    const count = ASSIGNMENT.test(first) ? 1 : (LAUNCHER.exec(line)?.[0].split(" ").length ?? 1) - 1;
    if (count === 0) break;
    if (ASSIGNMENT.test(first)) assignments.push(first);
    words = words.slice(count);
  }
  const [program = "", ...args] = words;
  const installed = /(?:node_modules\/\.bin|venv\/bin)\/([\w-]+)$/.exec(program)?.[1];
  return { words: words.length > 0 ? [installed ?? program, ...args] : [], assignments };
}

function runnerOf([program = "", ...args]: string[]): Runner | undefined {
  const line = [posix.basename(program), ...args].map(unquoted).join(" ");
  return RUNNERS.find(({ match }) => match.test(line));
}

/** What a wrapper runs decides its role. Its name decides only where that is not known. */
function roleOf({ name, scripts }: Wrapper, inner: ProjectCommand[]): CommandRole {
  const has = (role: CommandRole): boolean => inner.some((each) => each.role === role);
  if (has("publish") || /^(?:publish|deploy|release)/.test(name)) return "publish";
  if (has("test")) return "test";
  if (
    /^(?:build|compile|bundle|generate|codegen|migrate|db:)|(?:^|[:-])(?:build|prepare|generate)$/.test(name)
  )
    return "build";
  if (inner.some(({ words }) => words.some((word) => /^--(?:fix|write)$/.test(word)))) return "other";
  if (/lint|type-?check|(?:^|[:-])(?:types?|typescript|tsc|format|style)(?:$|[:-])/.test(name)) return "lint";
  const unknown = inner.filter(
    ({ role, words }) => role === "other" && !/^(?:rm|rimraf|mkdir)$/.test(words[0] ?? ""),
  );
  const mentionsTests = unknown.some(({ words }) => /(?!^test )test|spec/i.test(words.join(" ")));
  const isTestName = /^(?:tests?|unit|spec)(?:[:-](?:unit|ci|node|all|js))?$/.test(name);
  if (isTestName && (scripts.length === 0 || mentionsTests || (unknown.length > 0 && !has("lint"))))
    return "test";
  if (/^(?:check$|test)/.test(name) && mentionsTests) return "test";
  return (["lint", "build", "install"] as const).find(has) ?? "other";
}
