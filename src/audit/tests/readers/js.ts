import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  namedLists,
  type Row,
  rowOf,
  rowsOf,
  type Scope,
  type Skip,
  skipCalls,
  withSkips,
} from "../definition.js";
import { dottedName, flatten, is, itemsOf, type Token, tokenize, wordOf } from "../tokens.js";

const RUNNER = /^(?:[xf]?(?:it|describe)|x?(?:test|context|specify)|suite)$/;
const SUITE = /^[xf]?(?:describe|context|suite)$/;
const SKIP = /^(?:skip|todo|fails|failing|fixme|fail|expectFailure)$/;
const TAKES_ARGUMENT = /^(?:each|for|skipIf|runIf)$/;
const MODIFIER = /^(?:only|concurrent|sequential|serial|parallel|shuffle|describe)$/;
const CONTEXT = /^(?:t|this|ctx|context|test|testInfo)$/;

interface Call {
  /** `test.skip.each(…)` gives `test`, `skip` and `each`. */
  links: { word: Token; argument: Token | undefined }[];
  args: Token;
  next: number;
}

export function readJs(tokens: Token[]): Definition[] {
  const lists = namedLists(tokens);
  const found: Definition[] = [];
  const tableOf = (token: Token | undefined, columns: string[] = []): Row[] => {
    if (token?.kind === "string") return templateRows(token.text);
    return rowsOf(token && is(token, "[") ? token : lists.get(wordOf(token)), columns);
  };

  const walk = (siblings: Token[], scope: Scope): void => {
    for (let at = 0; at < siblings.length; at += 1) {
      const call = callAt(siblings, at, scope);
      const token = siblings[at];
      if (call) {
        define(call, scope);
        at = call.next - 1;
      } else if (token?.kind === "group") walk(token.children, blockScope(siblings, at, scope, tableOf));
    }
  };

  const define = (call: Call, outer: Scope): void => {
    const [title = [], ...rest] = itemsOf(call.args);
    const callback = rest.findLast((item) => item.some((token) => is(token, "=>") || is(token, "function")));
    const body = callback ? bodyOf(callback) : rest.flat();
    const name = title.map((token) => (token.kind === "string" ? token.text : "${}")).join("");
    const table = call.links.find(({ word }) => /^(?:each|for)$/.test(word.text))?.argument;
    const columns = flatten(callback?.find((token) => is(token, "("))?.children ?? []).map(wordOf);
    const first = table && (table.kind === "string" ? table : table.children[0]);
    const scope = {
      ...withSkips(outer, [...skipsOf(call, rest), ...skipCalls(withoutTests(body), skipsAt)]),
      rows: table
        ? tableOf(first, columns.filter(Boolean))
        : (outer.rows ?? (name.includes("${") ? [] : null)),
      only: onlyOf(call, rest) ?? outer.only,
    };
    const line = call.links[0]?.word.line ?? call.args.line;
    if (!call.links.some(({ word }) => SUITE.test(word.text))) {
      const bodiless = rest.length === 0 ? [{ condition: null, line }] : [];
      found.push({ ...withSkips(scope, bodiless), name, line, lastLine: call.args.lastLine, body });
    }
    walk(body, { ...scope, suites: [...scope.suites, name] });
  };

  walk(tokens, FILE_SCOPE);
  return found;
}

function callAt(tokens: Token[], start: number, scope: Scope): Call | null {
  if (!RUNNER.test(wordOf(tokens[start])) || is(tokens[start - 1], "function")) return null;
  const subtest = scope.suites.length > 0 && is(tokens[start - 2], "t");
  if (is(tokens[start - 1], ".") && !subtest) return null;
  const links: Call["links"] = [];
  for (let at = start, word = tokens[at]; word; word = tokens[at]) {
    const takesArgument = TAKES_ARGUMENT.test(word.text);
    if (at > start && !takesArgument && !SKIP.test(word.text) && !MODIFIER.test(word.text)) return null;
    at += 1;
    // Type arguments, as in `each<[number, string]>(…)`.
    if (is(tokens[at], "<")) at += tokens.slice(at, at + 20).findIndex((token) => is(token, ">")) + 1;
    links.push({ word, argument: takesArgument ? tokens[at++] : undefined });
    const args = tokens[at];
    if (args && is(args, "(")) return definesTest(args) ? { links, args, next: at + 1 } : null;
    if (!is(args, ".")) return null;
    at += 1;
  }
  return null;
}

/** `test.skip(isWindows, "why")` and `test.skip()` skip the test around them, and define none. */
function definesTest(args: Token): boolean {
  const [title, second] = itemsOf(args);
  return title?.[0]?.kind === "string" || (second !== undefined && second[0]?.kind !== "string");
}

function bodyOf(callback: Token[]): Token[] {
  const last = callback.at(-1);
  if (last && is(last, "{")) return last.children;
  return callback.slice(callback.findIndex((token) => is(token, "=>")) + 1);
}

/** A skip call inside a nested test is that test's alone. */
function withoutTests(tokens: Token[]): Token[] {
  const own: Token[] = [];
  for (let at = 0, token = tokens[0]; token; token = tokens[at]) {
    const call = callAt(tokens, at, { ...FILE_SCOPE, suites: [""] });
    if (!call) own.push({ ...token, children: withoutTests(token.children) });
    at = call?.next ?? at + 1;
  }
  return own;
}

function skipsAt(tokens: Token[], at: number): boolean {
  if (!wordOf(tokens[at]) || is(tokens[at - 1], ".")) return false;
  const { parts, next } = dottedName(tokens, at);
  const [first = "", second = ""] = parts;
  if (!is(tokens[next], "(") || is(tokens[next + 1], ".")) return false;
  if (parts.length === 2) return CONTEXT.test(first) && /^(?:skip|todo|fixme)$/.test(second);
  const startsStatement = !/^(?:[=,:]|return|function)$/.test(tokens[at - 1]?.text ?? "");
  const args = tokens[next]?.children ?? [];
  const bare = parts.length === 1 && /^(?:skip|pending)$/.test(first);
  const asStatement = startsStatement && (at > 0 || tokens.length > 2);
  return bare && asStatement && args.every(({ kind }) => kind === "string");
}

function optionsOf(args: Token[][]): { key: Token; value: Token[] }[] {
  const options = args.find((item) => item.length === 1 && is(item[0], "{"))?.[0];
  return itemsOf(options).flatMap(([key, , ...value]) =>
    key && !is(value[0], "false") ? [{ key, value }] : [],
  );
}

function skipsOf({ links }: Call, args: Token[][]): Skip[] {
  const chained = links.flatMap(({ word, argument }): Skip[] => {
    if (SKIP.test(word.text) || word.text.startsWith("x")) return [{ condition: null, line: word.line }];
    if (!argument || !word.text.endsWith("If")) return [];
    return [{ condition: conditionOf([word, argument]), line: word.line }];
  });
  const options = optionsOf(args)
    .filter(({ key }) => SKIP.test(key.text))
    .map(({ key, value }) => {
      const always = value.length === 1 && (is(value[0], "true") || value[0]?.kind === "string");
      return { condition: always ? null : conditionOf(value), line: key.line };
    });
  return [...chained, ...options];
}

function onlyOf({ links }: Call, args: Token[][]): number | null {
  const words = [...links.map(({ word }) => word), ...optionsOf(args).map(({ key }) => key)];
  return words.find(({ text }) => /^(?:only|fit|fdescribe)$/.test(text))?.line ?? null;
}

/** Tests in a loop have a case for each item, and tests under an `if` depend on it. */
function blockScope(
  tokens: Token[],
  at: number,
  scope: Scope,
  tableOf: (token: Token | undefined) => Row[],
): Scope {
  const [keyword, header] = [tokens[at - 2], tokens[at - 1]];
  if (is(header, "forEach")) return { ...scope, rows: tableOf(tokens[at - 3]) };
  if (!header || !is(header, "(")) return scope;
  if (is(keyword, "for")) return { ...scope, rows: tableOf(header.children.at(-1)) };
  if (!is(keyword, "if")) return scope;
  return withSkips(scope, [{ condition: conditionOf([header]), line: header.line }]);
}

/** The table of a tagged template: a line of column names, then a line for each case. */
function templateRows(text: string): Row[] {
  const [header = "", ...lines] = text.trim().split("\n");
  const columns = header.split("|").map((name) => name.trim());
  return lines.map((line) => {
    const cells = tokenize(line, "js").filter((token) => is(token, "{"));
    return rowOf(
      cells.map(({ children }) => children),
      columns,
    );
  });
}
