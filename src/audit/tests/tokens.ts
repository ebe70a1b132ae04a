import type { languageOf } from "../change/roles.js";

export type Language = NonNullable<ReturnType<typeof languageOf>>;

export interface Token {
  kind: "word" | "string" | "number" | "symbol" | "group";
  /** A string's text has no quotes. A group's is its opening bracket. */
  text: string;
  line: number;
  lastLine: number;
  column: number;
  /** What a group's brackets hold. */
  children: Token[];
}

type Lexeme = { kind: Token["kind"] | "blank"; text: string; end: number };

/** Deeper brackets stay plain symbols, which bounds every recursion over tokens. */
const DEEPEST_GROUP = 64;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const PLAIN = /(\s+)|(\d\w*(?:\.\d\w*)?)|([\p{L}_$][\p{L}\p{N}_$]*)|[=!]==?|=>|:=|::|[^]/uy;
const REGEX = /\/(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.){0,80}\]){1,200}\/[a-z]*/y;
const BEFORE_REGEX = /^(?:[(,=:[!&|?{;]|=>|[=!]==?|return|)$/;
const STRING_OPENERS: Record<Language, RegExp> = {
  js: /(?<!\w)'|(?<=from|import|return|case)'|["`]/y,
  python: /[rbfu]{0,2}("""|'''|["'])/iy,
  go: /["'`]/y,
  rust: /b?r#{0,9}"|b?"|'(?=\\|[^]')/uy,
  java: /"""|["']/y,
};

/** Source text without its comments, nested by brackets. Text that is not valid code still gives tokens. */
export function tokenize(source: string, language: Language): Token[] {
  const top: Token[] = [];
  const open: Token[] = [];
  let [line, column, previous] = [1, 0, ""];
  for (let at = 0; at < source.length;) {
    const { kind, text, end } = lexemeAt(source, at, language, previous);
    const start = { line, column };
    for (; at < end; at += 1) [line, column] = source[at] === "\n" ? [line + 1, 0] : [line, column + 1];
    if (kind === "blank") continue;
    previous = kind === "string" ? '"' : text;
    const parent = open.at(-1);
    if (parent) parent.lastLine = line;
    if (kind === "symbol" && parent && text === CLOSERS[parent.text]) {
      open.pop();
      continue;
    }
    const opens = kind === "symbol" && text in CLOSERS && open.length < DEEPEST_GROUP;
    const token: Token = { kind: opens ? "group" : kind, text, ...start, lastLine: line, children: [] };
    (parent?.children ?? top).push(token);
    if (opens) open.push(token);
  }
  return top;
}

function lexemeAt(source: string, at: number, language: Language, previous: string): Lexeme {
  if (source.startsWith(language === "python" ? "#" : "//", at)) return blankUntil(source, at, "\n");
  if (language !== "python" && source.startsWith("/*", at)) return blockComment(source, at, language);
  const opener = matchAt(STRING_OPENERS[language], source, at)?.[0];
  if (opener) return stringAt(source, at + opener.length, opener, language);
  const regex = language === "js" && BEFORE_REGEX.test(previous) && matchAt(REGEX, source, at)?.[0];
  if (regex) return { kind: "string", text: regex, end: at + regex.length };
  const [text = " ", blank, number, word] = matchAt(PLAIN, source, at) ?? [];
  const kind = blank ? "blank" : number ? "number" : word ? "word" : "symbol";
  return { kind, text, end: at + text.length };
}

function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

function blankUntil(source: string, at: number, closer: string): Lexeme {
  const found = source.indexOf(closer, at);
  return { kind: "blank", text: "", end: found < 0 ? source.length : found + closer.length };
}

function blockComment(source: string, at: number, language: Language): Lexeme {
  if (language !== "rust") return blankUntil(source, at + 2, "*/");
  let end = at + 2;
  for (let depth = 1; depth > 0 && end < source.length;) {
    const step = source.startsWith("/*", end) ? 1 : source.startsWith("*/", end) ? -1 : 0;
    depth += step;
    end += step === 0 ? 1 : 2;
  }
  return { kind: "blank", text: "", end };
}

function stringAt(source: string, start: number, opener: string, language: Language): Lexeme {
  const closer = opener.replace(/^[a-z]*(#*)(.*)$/i, "$2$1");
  const raw = (language === "go" && closer === "`") || (language === "rust" && opener.includes("r"));
  const multiline = closer === "`" || closer.length > 1 || language === "rust";
  let end = language === "js" && closer === "`" ? templateEnd(source, start) : start;
  while (end < source.length && !source.startsWith(closer, end) && (multiline || source[end] !== "\n")) {
    end += source[end] === "\\" && !raw ? 2 : 1;
  }
  const text = source.slice(start, end).replace(/\\(["'`])/g, "$1");
  return { kind: "string", text, end: end + closer.length };
}

/** A template holds code, which holds strings and further templates. */
function templateEnd(source: string, start: number): number {
  const closers = ["`"];
  for (let at = start; at < source.length; at += 1) {
    const [char = "", closer] = [source[at], closers.at(-1)];
    if (char === "\\") at += 1;
    else if (char === closer || (char === "\n" && (closer === "'" || closer === '"'))) closers.pop();
    else if (char === "{" && (closer === "}" || (closer === "`" && opensCode(source, at)))) closers.push("}");
    else if (closer === "}" && "`'\"".includes(char) && source[at - 1] !== "/") closers.push(char);
    if (closers.length === 0) return at;
  }
  return source.length;
}

function opensCode(source: string, brace: number): boolean {
  return source[brace - 1] === "$" && source[brace - 2] !== "\\";
}

/** Whether it is this word, symbol or kind of group, and not a string that spells it. */
export function is(token: Token | undefined, text: string): boolean {
  return token?.text === text && token.kind !== "string";
}

export function wordOf(token: Token | undefined): string {
  return token?.kind === "word" ? token.text : "";
}

export function flatten(tokens: Token[], into: Token[] = []): Token[] {
  for (const token of tokens) {
    into.push(token);
    flatten(token.children, into);
  }
  return into;
}

/** The arguments of a call, or the items of a list. */
export function itemsOf(group: Token | undefined): Token[][] {
  const items: Token[][] = [[]];
  for (const token of group?.children ?? []) {
    if (is(token, ",")) items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}

/** The dotted name that starts here, such as `pytest.mark.skip`, and the index after it. */
export function dottedName(tokens: Token[], start: number): { parts: string[]; next: number } {
  const parts = [wordOf(tokens[start])];
  let next = start + 1;
  const joins = (token: Token | undefined): boolean => is(token, ".") || is(token, "::");
  for (; parts.length < 12 && joins(tokens[next]) && wordOf(tokens[next + 1]); next += 2) {
    parts.push(wordOf(tokens[next + 1]));
  }
  return { parts, next };
}
