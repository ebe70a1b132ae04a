import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  namedLists,
  type Row,
  rowsOf,
  type Scope,
  type Skip,
  skipCalls,
  withSkips,
} from "../definition.js";
import { dottedName, flatten, is, itemsOf, type Token, wordOf } from "../tokens.js";

const SKIP_MARK = /^(?:skip|skipif|skipIf|skipUnless|xfail|expectedFailure)$/;
const SKIP_CALL = /^(?:pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest)$/;
const SET_UP = /^(?:setUp|setUpClass|setUpModule|setup_method|setup_class|setup_module)$/;
const CALLED_FOR_IT = /^(?:_|set_?up|tear_?down|async|pytest_|assert)/i;
const DEEPEST_CLASS = 8;

/** A statement at one level of indentation, with its decorators and all that is indented under it. */
interface Statement {
  decorators: Token[][];
  tokens: Token[];
}

/** Which classes and functions to read besides those that pytest collects. */
interface Strays {
  inAnyClass: boolean;
  isTest(name: string, body: Token[]): boolean;
}

export function readPython(tokens: Token[]): Definition[] {
  return readTests(tokens, { inAnyClass: false, isTest: () => false });
}

/** In a test file, a function that asserts and that nothing calls was meant as a test, whatever its name. */
export function readIntendedPython(tokens: Token[], isTestFile: boolean): Definition[] {
  const uses = new Map<string, number>();
  for (const word of flatten(tokens).map(wordOf)) uses.set(word, (uses.get(word) ?? 0) + 1);
  const asserts = (body: Token[]): boolean => body.some((token) => /^(?:assert|raises$)/.test(wordOf(token)));
  return readTests(tokens, {
    inAnyClass: true,
    isTest: (name, body) => isTestFile && uses.get(name) === 1 && !CALLED_FOR_IT.test(name) && asserts(body),
  });
}

function readTests(tokens: Token[], strays: Strays): Definition[] {
  const lists = namedLists(tokens);
  const top = statementsOf(tokens);
  const inherited = new Set(top.flatMap((one) => (is(one.tokens[0], "class") ? basesOf(one.tokens) : [])));
  const aliases = new Map(
    top.filter((one) => is(one.tokens[1], "=")).map((one) => [wordOf(one.tokens[0]), marksIn(one.tokens)]),
  );

  const decorated = (scope: Scope, decorators: Token[][]): Scope => {
    const skips = decorators.flatMap((decorator) => {
      const line = decorator[0]?.line ?? 0;
      return aliases.get(wordOf(decorator[1]))?.map((skip) => ({ ...skip, line })) ?? marksIn(decorator);
    });
    const tables = decorators.map((decorator) => tableOf(decorator, lists)).filter((rows) => rows !== null);
    return { ...withSkips(scope, skips), rows: tables.length > 0 ? tables.flat() : scope.rows };
  };

  const read = (statements: Statement[], outer: Scope): Definition[] => {
    const scope = withSkips(outer, sharedSkips(statements));
    return statements.flatMap(({ decorators, tokens: own }): Definition[] => {
      const name = wordOf(own[1]);
      if (is(own[0], "class") && scope.suites.length < DEEPEST_CLASS) {
        const collected = name.startsWith("Test") || basesOf(own).length > 0 || inherited.has(name);
        const inner = { ...decorated(scope, decorators), suites: [...scope.suites, name] };
        return collected || strays.inAnyClass ? read(statementsOf(bodyOf(own)), inner) : [];
      }
      const fixture = decorators.some((decorator) => decorator.some((token) => is(token, "fixture")));
      if (!is(own[0], "def") || fixture) return [];
      const body = bodyOf(own);
      // A method may be a fake's, for the product to call.
      const mayStray = scope.suites.every((suite) => suite.includes("Test"));
      if (!name.startsWith("test") && !(mayStray && strays.isTest(name, body))) return [];
      const line = (decorators[0] ?? own)[0]?.line ?? 0;
      const marked = withSkips(decorated(scope, decorators), skipsIn(body));
      return [{ ...marked, name, body, line, lastLine: own.at(-1)?.lastLine ?? line }];
    });
  };
  return read(top, FILE_SCOPE);
}

function statementsOf(tokens: Token[]): Statement[] {
  const indent = tokens[0]?.column ?? 0;
  const runs: Token[][] = [];
  tokens.forEach((token, at) => {
    if (token.column <= indent && token.line > (tokens[at - 1]?.lastLine ?? 0)) runs.push([]);
    if (!is(token, "async")) runs.at(-1)?.push(token);
  });
  const statements: Statement[] = [];
  let decorators: Token[][] = [];
  for (const run of runs) {
    if (is(run[0], "@")) decorators.push(run);
    else {
      statements.push({ decorators, tokens: run });
      decorators = [];
    }
  }
  return statements;
}

/** Without its docstring. */
function bodyOf(tokens: Token[]): Token[] {
  const body = tokens.slice(tokens.findIndex((token) => is(token, ":")) + 1);
  return body[0]?.kind === "string" ? body.slice(1) : body;
}

function basesOf(tokens: Token[]): string[] {
  const bases = is(tokens[2], "(") ? itemsOf(tokens[2]) : [];
  return bases.map((base) => wordOf(base.at(-1))).filter((name) => name !== "object");
}

/** What a module or class says about all of its tests. */
function sharedSkips(statements: Statement[]): Skip[] {
  return statements.flatMap(({ tokens }): Skip[] => {
    const [first, second, third] = tokens;
    if (is(first, "pytestmark")) return marksIn(tokens);
    if (first && is(first, "__test__") && is(third, "False")) return [{ condition: null, line: first.line }];
    const definition = is(first, "def") || is(first, "class");
    return definition && !SET_UP.test(wordOf(second)) ? [] : skipsIn(tokens);
  });
}

function marksIn(tokens: Token[]): Skip[] {
  return tokens.flatMap((token, at): Skip[] => {
    if (token.kind === "group") return marksIn(token.children);
    const marks = is(tokens[at - 1], "@") || /^(?:mark|unittest)$/.test(wordOf(tokens[at - 2]));
    if (!marks || !SKIP_MARK.test(wordOf(token))) return [];
    const [argument = []] = is(tokens[at + 1], "(") ? itemsOf(tokens[at + 1]) : [];
    const conditional = token.text !== "skip" && argument.length > 0 && !is(argument[1], "=");
    // A mark on one row of a table leaves the other rows running.
    const onRow = tokens.slice(Math.max(0, at - 6), at).some((before) => is(before, "marks"));
    const condition = conditional || onRow ? conditionOf([token, ...argument]) : null;
    return [{ condition, line: token.line }];
  });
}

function skipsIn(tokens: Token[]): Skip[] {
  const imports = tokens.flatMap((token, at) =>
    is(token, "importorskip")
      ? [{ condition: `no ${tokens[at + 1]?.children[0]?.text}`, line: token.line }]
      : [],
  );
  return [...skipCalls(tokens, skipsAt), ...imports];
}

function skipsAt(tokens: Token[], at: number): boolean {
  if (!wordOf(tokens[at]) || is(tokens[at - 1], ".")) return false;
  const { parts, next } = dottedName(tokens, at);
  return SKIP_CALL.test(parts.join(".")) && (is(tokens[next], "(") || is(tokens[at - 1], "raise"));
}

function tableOf(decorator: Token[], lists: Map<string, Token>): Row[] | null {
  const { parts, next } = dottedName(decorator, 1);
  if (parts.at(-1) !== "parametrize") return null;
  const [names = [], values = []] = itemsOf(decorator[next]);
  const columns = flatten(names)
    .filter(({ kind }) => kind === "string")
    .flatMap(({ text }) => text.split(",").map((name) => name.trim()));
  if (values.length !== 1) return [];
  return rowsOf(values[0]?.kind === "group" ? values[0] : lists.get(wordOf(values[0])), columns);
}
