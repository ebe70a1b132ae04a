import { posix } from "node:path";

export interface ShellCommand {
  words: string[];
  /** Whether the script can succeed although this command fails. */
  unheeded: boolean;
}

const TOKEN = /#[^\n]*|\|\||&&|[;|\n()]|\d?>&\d|&>|&|(?:"[^"]*"?|'[^']*'?|[^\s;|&()"']+){1,64}/g;
const SEPARATOR = /^(?:\|\||&&|[;|&\n()])$/;
const WRAPPER = /^(?:npx|bunx|uvx|exec|env|cross-env|time|timeout|then|else|do|if|[{}!]|-.*|\d+[sm]?)$/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const HANDS_ON_FAILURE = /^(?:false|die|fail\w*|\w+=.+|(?:exit|return)(?! 0$).*)$/;

/** The commands of a script, in order. `stopsOnError` says whether a failing line ends it, as in a recipe. */
export function parseShell(script: string, stopsOnError: boolean): ShellCommand[] {
  const parts: { words: string[]; next: string }[] = [];
  let words: string[] = [];
  for (const token of [...(script.replaceAll("\\\n", " ").match(TOKEN) ?? []), "\n"]) {
    if (token.startsWith("#")) continue;
    if (!SEPARATOR.test(token)) words.push(token.replace(/["']/g, ""));
    else if (words.length > 0) {
      parts.push({ words, next: token });
      words = [];
    } else if (token !== "\n" && token !== "(") Object.assign(parts.at(-1) ?? {}, { next: token });
  }

  const texts = parts.map((part) => part.words.join(" ").replace(/^\{ /, ""));
  const keepsStatus = /\$\?|PIPESTATUS/.test(script);
  const heedsPipes = script.includes("pipefail");
  const waits = texts.some((text) => /^wait\b/.test(text));
  const commands: ShellCommand[] = [];
  let strict = stopsOnError || /^#![^\n]* -\w{0,8}e/.test(script);
  let depth = 0;
  for (const [index, part] of parts.entries()) {
    const text = texts[index] ?? "";
    if (/^set (?:-\w{0,8}e|-o errexit)/.test(text)) strict = true;
    if (/^set (?:\+\w{0,8}e|\+o errexit)/.test(text)) strict = false;
    if (/^(?:if|case|for|while) /.test(text)) depth += 1;
    if (/^(?:fi|esac|done)$/.test(text)) depth -= 1;
    const before = parts[index - 1]?.next ?? "\n";
    const isCertain =
      before === "\n" || before === ";" || /^(?:true|:|echo\b.*)$/.test(texts[index - 1] ?? "");
    if (depth === 0 && isCertain && /^exit(?: 0)?$/.test(text)) break;

    let last = index;
    while (last < index + 50 && parts[last]?.next === "&&") last += 1;
    const ending = parts[last]?.next;
    const fallbackFails = texts.slice(last + 1, last + 4).some((later) => HANDS_ON_FAILURE.test(later));
    const isHandled = keepsStatus || fallbackFails || last === parts.length - 1;
    const unheeded =
      (part.next === "|" && !heedsPipes && !keepsStatus) ||
      (before === "||" && isCertain) ||
      (ending === "&" && !waits) ||
      (ending === "||" && !fallbackFails) ||
      ((ending === ";" || ending === "\n") && !strict && !isHandled);
    commands.push({ words: part.words, unheeded });
  }
  return commands;
}

/** The program that does the work and its arguments, without launchers such as `npx` or `python -m`. */
export function unwrap(words: string[]): string[] {
  let start = 0;
  for (; start < words.length; start += 1) {
    const [word = "", next = ""] = words.slice(start, start + 2);
    const pair = `${posix.basename(word)} ${next}`;
    if (/^(?:(?:uv|poetry|pdm|pipenv|coverage) run|p?npm exec|python[\d.]* -m)$/.test(pair)) start += 1;
    else if (!WRAPPER.test(word) && !ASSIGNMENT.test(word)) break;
  }
  // Options handed over in the environment count as arguments.
  const options = words
    .slice(0, start)
    .filter((word) => /^(?:NODE_OPTIONS|PYTEST_ADDOPTS|GOFLAGS|MAVEN_ARGS)=/.test(word))
    .flatMap((word) => word.replace(ASSIGNMENT, "").split(" "));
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
    return parseShell(call.startsWith("pytest") ? `pytest ${command}` : command, true);
  });
}
