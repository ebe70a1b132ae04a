import {
  type Definition,
  FILE_SCOPE,
  type Row,
  rowsOf,
  type Scope,
  type Skip,
  skipCalls,
  withSkips,
} from "../definition.js";
import { flatten, is, itemsOf, type Token, wordOf } from "../tokens.js";

const TEST_NAME = /^(?:Test|Fuzz|Example)(?![a-z])/;

export function readGo(tokens: Token[], source: string): Definition[] {
  const scope = withSkips(FILE_SCOPE, buildConstraints(source, tokens[0]?.line ?? 0));
  return tokens.flatMap((token, at) => {
    if (!is(token, "func")) return [];
    // A method of a suite has its receiver first.
    const start = is(tokens[at + 1], "(") ? at + 2 : at + 1;
    const [name, block] = [wordOf(tokens[start]), tokens[start + 2]];
    if (!TEST_NAME.test(name) || name === "TestMain" || !block || !is(block, "{")) return [];
    return define(name, token.line, block, scope);
  });
}

function buildConstraints(source: string, packageLine: number): Skip[] {
  return source.split("\n", packageLine).flatMap((text, index) => {
    const tags = /^\/\/(?:go:| ?\+)build (.*)/.exec(text)?.[1]?.trim();
    return tags ? [{ condition: tags === "ignore" ? null : tags, line: index + 1 }] : [];
  });
}

/** The test, and the subtests that it starts under names of their own. */
function define(name: string, line: number, block: Token, outer: Scope): Definition[] {
  const subtests = block.children.filter((_, at) => startsSubtest(block.children, at));
  const table = tableIn(block.children);
  const nested = new Set(subtests);
  const body = block.children.filter((token) => token !== table?.list);
  const own = body.filter((token) => !nested.has(token));
  const scope = withSkips(outer, skipCalls(own, skipsAt));
  const runsCases = flatten(own).some((token) => is(token, "Run")) && subtests.length === 0;
  const rows = table?.rows ?? (runsCases ? [] : null);
  return [
    { ...scope, name, line, lastLine: block.lastLine, body, rows },
    ...subtests.flatMap(({ children, line: first }) => {
      const inner = children.findLast((token) => is(token, "{"));
      const title = children[0]?.text.replaceAll(" ", "_") ?? "";
      return inner ? define(title, first, inner, { ...scope, suites: [...scope.suites, name] }) : [];
    }),
  ];
}

function startsSubtest(tokens: Token[], at: number): boolean {
  return is(tokens[at - 1], "Run") && tokens[at]?.children[0]?.kind === "string";
}

function skipsAt(tokens: Token[], at: number): boolean {
  const receiver = /^(?:t|tb|f|s|suite)$/.test(wordOf(tokens[at - 2])) || is(tokens[at - 3], "T");
  return receiver && /^Skip(?:f|Now)?$/.test(wordOf(tokens[at])) && is(tokens[at + 1], "(");
}

/** A slice or map of structs, `[]struct{ … }{ … }`, or a list of cases of a named type. */
function tableIn(tokens: Token[]): { list: Token; rows: Row[] } | null {
  const at = tokens.findIndex((token, index) => {
    const anonymous = is(tokens[index - 2], "struct");
    const named = is(tokens[index - 2], "[") && /^test|cases?$/i.test(wordOf(tokens[index - 1]));
    return is(token, "{") && (anonymous || named);
  });
  const [fields, list] = [tokens[at - 1]?.children ?? [], tokens[at]];
  if (!list || itemsOf(list).some((item) => !is(item.at(-1), "{"))) return null;
  const columns = fields.filter((field, index) => {
    const before = fields[index - 1];
    return !before || before.lastLine < field.line || is(before, ",") || is(before, ";");
  });
  return { list, rows: rowsOf(list, columns.map(wordOf)) };
}
