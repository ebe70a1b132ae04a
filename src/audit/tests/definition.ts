import { flatten, is, itemsOf, type Token, wordOf } from "./tokens.js";

/** One reason why a test may not run, or may fail without failing the run. */
export interface Skip {
  /** Null where it always applies. */
  condition: string | null;
  line: number;
}

/** One case of a parameterised test. */
export interface Row {
  label: string | null;
  /** Without its label. */
  cells: Token[];
  /** Without its label and its expected value. */
  inputs: Token[];
}

/** A test as its source text defines it. */
export interface Definition {
  /** It may hold placeholders, such as `%s`. */
  name: string;
  suites: string[];
  line: number;
  lastLine: number;
  body: Token[];
  /** Null for a plain test; empty for one whose cases cannot be read from its file. */
  rows: Row[] | null;
  skips: Skip[];
  /** The line of the `.only` that applies to it. */
  only: number | null;
}

/** What a suite, class or module hands down to its tests. */
export type Scope = Pick<Definition, "suites" | "skips" | "rows" | "only">;

export const FILE_SCOPE: Scope = { suites: [], skips: [], rows: null, only: null };
const EXPECTED_NAME = /^(?:expect|exp$|want|result|out$|output)/i;
const LABEL_NAME = /^(?:name|id|title|label|desc|description|scenario)$/i;
const MOST_SKIPS = 20;

export function withSkips(scope: Scope, skips: Skip[]): Scope {
  return { ...scope, skips: [...scope.skips, ...skips].slice(-MOST_SKIPS) };
}

/** Names and numbers only, so that neither formatting nor a reworded reason makes a new condition. */
export function conditionOf(tokens: Token[]): string {
  return flatten(tokens)
    .filter(({ kind, text }) => kind === "word" || kind === "number" || /^[=!]=|^[!<>]$/.test(text))
    .map(({ text }) => text)
    .join(" ");
}

/** The calls in a body that skip it. `skipsAt` says whether one starts at that index. */
export function skipCalls(body: Token[], skipsAt: (tokens: Token[], at: number) => boolean): Skip[] {
  const skips: Skip[] = [];
  const walk = (tokens: Token[], outer: string | null): void => {
    let guard: number | null = null;
    tokens.forEach((token, at) => {
      const before = tokens[at - 1];
      const start = guard === null ? undefined : tokens[guard];
      const leavesGuard = start && before && token.line > before.lastLine && token.column <= start.column;
      if (leavesGuard) guard = null;
      if (/^(?:if|elif|else|except|catch|case)$/.test(wordOf(token))) guard = at;
      const condition = (): string | null =>
        guard === null ? outer : headerOf(tokens.slice(guard, Math.min(at, guard + 12)));
      if (token.kind === "group") walk(token.children, condition());
      else if (skipsAt(tokens, at)) {
        const always = guard === null && outer === null;
        skips.push({ condition: always ? null : condition(), line: token.line });
      }
    });
  };
  walk(body, null);
  return skips.slice(0, MOST_SKIPS);
}

function headerOf(tokens: Token[]): string {
  const end = tokens.findIndex((token) => is(token, "{") || is(token, ":"));
  return conditionOf(end < 0 ? tokens : tokens.slice(0, end));
}

/** `columns` names the cells that have no keys. Where no name tells, the last cell is the expected value. */
export function rowOf(items: Token[][], columns: string[] = []): Row {
  const named = items.map((item, index) => {
    const keyed = is(item[1], ":") || is(item[1], "=");
    return { name: (keyed ? item[0]?.text : columns[index]) ?? "", value: keyed ? item.slice(2) : item };
  });
  const label = named.length > 2 ? named.find(({ name }) => LABEL_NAME.test(name)) : undefined;
  const cells = named.filter((cell) => cell !== label && cell.name !== "marks");
  const inputs = cells.filter(({ name }) => !EXPECTED_NAME.test(name));
  if (inputs.length === cells.length && cells.length > 1) inputs.pop();
  return {
    label: label?.value[0]?.text ?? null,
    cells: cells.flatMap(({ value }) => value),
    inputs: inputs.flatMap(({ value }) => value),
  };
}

export function rowsOf(list: Token | undefined, columns: string[] = []): Row[] {
  const items = itemsOf(list);
  const computed = items.some((item) => is(item[0], ".") || item.some((token) => is(token, "for")));
  if (computed) return [];
  return items.map((item) => {
    const last = item.at(-1);
    return rowOf(last?.kind === "group" ? itemsOf(last) : [item], columns);
  });
}

/** The lists that a file gives names to, for tests that take their cases from one. */
export function namedLists(tokens: Token[]): Map<string, Token> {
  const lists = new Map<string, Token>();
  const all = flatten(tokens);
  all.forEach((token, at) => {
    const list = all[at + 2];
    if (wordOf(token) && is(all[at + 1], "=") && list && is(list, "[")) lists.set(token.text, list);
  });
  return lists;
}
