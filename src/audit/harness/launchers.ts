import { posix } from "node:path";
import { parseShell, type ShellCommand, shellWords } from "../../common/shell.js";

const WRAPPER = /^(?:npx|bunx|uvx|exec|command|env|cross-env|time|timeout|-.*|\d+[sm]?)$/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;

/** The program that does the work and its arguments, without launchers such as `npx` or `python -m`. */
export function unwrap(words: string[]): string[] {
  let start = 0;
  for (; start < words.length; start += 1) {
    const [word = "", next = ""] = words.slice(start, start + 2);
    const pair = `${posix.basename(word)} ${next}`;
    if (/^(?:(?:uv|poetry|pdm|pipenv|coverage) run|p?npm exec|python[\d.]* -m)$/.test(pair)) start += 1;
    else if (!WRAPPER.test(word) && !ASSIGNMENT.test(word)) break;
  }
  // Options passed in the environment count as arguments.
  const options = words
    .slice(0, start)
    .filter((word) => /^(?:NODE_OPTIONS|PYTEST_ADDOPTS|GOFLAGS|MAVEN_ARGS)=/.test(word))
    .flatMap((word) => shellWords(word.replace(ASSIGNMENT, "")));
  return [...words.slice(start), ...options];
}

/** The commands that a JavaScript or Python program starts, as far as its string literals tell. */
export function spawnedBy(program: string): ShellCommand[] {
  const calls =
    /\b(?:spawn|exec|execa|execFile|run|call|check_call|system|Popen|pytest\.main)(?:Sync)?\(([^)]{0,1000})/g;
  return [...program.matchAll(calls)].flatMap(([call, args = ""]) => {
    const literals = args
      .split(/[{]\s*\w+:|\b\w+=(?=["'A-Z])/)[0]
      ?.match(/"[^"]*"|'[^']*'|`[^`]*`|execPath|sys\.executable/g);
    const line = (literals ?? []).map((literal) => literal.replace(/^["'`]|["'`]$/g, "")).join(" ");
    const command = line.replace("execPath", "node").replace("sys.executable", "python");
    return parseShell(call.startsWith("pytest") ? `pytest ${command}` : command, { errexit: true }).commands;
  });
}
