import type { languageOf } from "../change/roles.js";

export type Language = NonNullable<ReturnType<typeof languageOf>>;
export type Span = [start: number, end: number];

/** A file in layers of equal length, so that an offset means the same in each. */
export interface SourceText {
  text: string;
  /** Comments are blanked. */
  uncommented: string;
  /** Comments and the insides of strings are blanked. */
  code: string;
  comments: Span[];
  lineStarts: number[];
}

// Whatever is left open runs to the end of its line or file, so no alternative fails after a long search.
const SLASH_COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const DOUBLE = /"(?:[^"\\\n]|\\[^])*"?/;
const SINGLE = /'(?:[^'\\\n]|\\[^])*'?/;
const TRIPLE = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/;
const JS_REGEX = /\/(?<=(?:[(,=:[!&|?]|=>|return) ?\/)(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,80}\]){1,200}\//;
const TOKENS: Record<Language, RegExp[]> = {
  js: [SLASH_COMMENT, DOUBLE, SINGLE, /`(?:[^`\\]|\\[^])*`?/, JS_REGEX],
  python: [/#.*/, TRIPLE, DOUBLE, SINGLE],
  go: [SLASH_COMMENT, DOUBLE, SINGLE, /`[^`]*`?/],
  rust: [SLASH_COMMENT, /r(#{1,4})"[^]*?(?:"\1|$)/, /"(?:[^"\\]|\\[^])*"?/, /'(?:[^'\\]|\\.)'/],
  java: [SLASH_COMMENT, TRIPLE, DOUBLE, SINGLE],
};

const LONGEST_STATEMENT = 4000;

export function parseSource(text: string, language: Language | null): SourceText {
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  if (!language) return { text, uncommented: text, code: text, comments: [], lineStarts };
  const tokens = new RegExp(TOKENS[language].map(({ source }) => source).join("|"), "g");
  return {
    text,
    uncommented: text.replace(tokens, (token) => (isComment(token) ? blank(token) : token)),
    code: text.replace(tokens, (token) => (isComment(token) ? blank(token) : hollow(token))),
    comments: [...text.matchAll(tokens)]
      .filter(([token]) => isComment(token))
      .map(({ 0: token, index }) => [index, index + token.length]),
    lineStarts,
  };
}

function isComment(token: string): boolean {
  return /^(?:#|\/[/*])/.test(token);
}

export function blank(text: string): string {
  return text.replace(/[^\n]+/g, (run) => " ".repeat(run.length));
}

function hollow(literal: string): string {
  return literal.length < 2 ? literal : literal.charAt(0) + blank(literal.slice(1, -1)) + literal.slice(-1);
}

/** Counted from 1. */
export function lineAt({ lineStarts }: SourceText, offset: number): number {
  let [low, high] = [0, lineStarts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((lineStarts[middle] ?? 0) <= offset) low = middle;
    else high = middle;
  }
  return low + 1;
}

export function spanOfLine({ lineStarts, text }: SourceText, line: number): Span {
  return [lineStarts[line - 1] ?? text.length, (lineStarts[line] ?? text.length + 1) - 1];
}

/** Matches that start in code. They may go on into a string. */
export function codeMatches(source: SourceText, pattern: RegExp): RegExpExecArray[] {
  const matches = source.uncommented.matchAll(new RegExp(pattern, `${pattern.flags}gm`));
  return [...matches].filter(({ index }) => source.code[index] === source.uncommented[index]);
}

/** Where the statement that starts here ends: at a line's end outside brackets, unless a chain goes on. */
export function statementEnd({ code }: SourceText, start: number, longest = LONGEST_STATEMENT): number {
  const limit = Math.min(code.length, start + longest);
  for (let at = start, depth = 0; at < limit; at += 1) {
    const character = code.charAt(at);
    if ("([{".includes(character)) depth += 1;
    else if (")]}".includes(character) && --depth < 0) return at;
    else if (depth === 0 && character === ";") return at;
    else if (depth === 0 && character === "\n" && !/^\s*[.{]/.test(code.slice(at, at + 80))) return at;
  }
  return limit;
}
