import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  type Row,
  rowOf,
  type Scope,
  type Skip,
  skipCalls,
  withSkips,
} from "../definition.js";
import { dottedName, flatten, is, itemsOf, type Token, tokenize, wordOf } from "../tokens.js";

const TEST = /^(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)$/;

interface Annotation {
  name: string;
  line: number;
  args: Token[];
}

export function readJava(tokens: Token[]): Definition[] {
  return readMembers(tokens, FILE_SCOPE, false);
}

/** `byName` is for JUnit 3, whose tests are the methods of a `TestCase` that start with "test". */
function readMembers(tokens: Token[], scope: Scope, byName: boolean): Definition[] {
  const found: Definition[][] = [];
  let start = 0;
  tokens.forEach((block, at) => {
    if (!is(block, "{") && !is(block, ";")) return;
    const { annotations, header } = splitHeader(tokens.slice(start, at));
    const line = tokens[start]?.line ?? block.line;
    start = at + 1;
    const marked = withSkips(scope, annotations.flatMap(skipsOf));
    const keyword = header.findIndex((token) => is(token, "class") || is(token, "interface"));
    if (keyword >= 0) {
      const suites = [...scope.suites, wordOf(header[keyword + 1])];
      const legacy = header.some((token) => is(token, "TestCase"));
      found.push(readMembers(block.children, { ...marked, suites }, legacy));
      return;
    }
    const parameters = header.findIndex((token) => is(token, "("));
    const name = wordOf(header[parameters - 1]);
    const test = annotations.some((one) => TEST.test(one.name)) || (byName && name.startsWith("test"));
    if (!test || header.some((token) => is(token, "private") || is(token, "static"))) return;
    const columns = itemsOf(header[parameters]).map((item) => wordOf(item.at(-1)));
    const parameterised = annotations.some((one) => one.name !== "Test" && TEST.test(one.name));
    const rows = parameterised ? annotations.flatMap((one) => rowsIn(one, columns)) : null;
    const body = block.children;
    const all = withSkips(marked, [
      ...skipCalls(body, (own, index) => is(own[index], "SkipException")),
      ...assumptions(body),
    ]);
    found.push([{ ...all, name, line, lastLine: block.lastLine, body, rows }]);
  });
  return found.flat();
}

function splitHeader(tokens: Token[]): { annotations: Annotation[]; header: Token[] } {
  const annotations: Annotation[] = [];
  const header: Token[] = [];
  for (let at = 0, token = tokens[0]; token; token = tokens[at]) {
    if (!is(token, "@")) {
      header.push(token);
      at += 1;
      continue;
    }
    const { parts, next } = dottedName(tokens, at + 1);
    const group = is(tokens[next], "(") ? tokens[next] : undefined;
    annotations.push({ name: parts.at(-1) ?? "", line: token.line, args: group?.children ?? [] });
    at = group ? next + 1 : next;
  }
  return { annotations, header };
}

function skipsOf({ name, line, args }: Annotation): Skip[] {
  const switchedOff = name === "Test" && conditionOf(args).includes("enabled false");
  if (name === "Disabled" || name === "Ignore" || switchedOff) return [{ condition: null, line }];
  return /^(?:Disabled|Enabled)/.test(name) ? [{ condition: `${name} ${conditionOf(args)}`, line }] : [];
}

function assumptions(body: Token[]): Skip[] {
  const all = flatten(body);
  return all.flatMap((token, at) => {
    const aborts = is(token, "abort") && (!is(all[at - 1], ".") || is(all[at - 2], "Assumptions"));
    const assumes = /^assum(?:e|ing)(?:True|False|That|NotNull)$/.test(wordOf(token));
    if (!(aborts || assumes) || !is(all[at + 1], "(")) return [];
    return [{ condition: conditionOf([token, ...(itemsOf(all[at + 1])[0] ?? [])]), line: token.line }];
  });
}

function rowsIn({ name, args }: Annotation, columns: string[]): Row[] {
  const list = args.find((token) => is(token, "{"));
  if (name === "ValueSource") return itemsOf(list).map((item) => rowOf([item]));
  if (name !== "CsvSource") return [];
  const lines = (list?.children ?? args)
    .filter(({ kind }) => kind === "string")
    .flatMap(({ text }) => text.trim().split("\n"));
  return lines.map((text) => rowOf(text.split(",").map(csvCell), columns));
}

/** A cell has no quotes unless it needs them, so a bare word is a string. */
function csvCell(text: string): Token[] {
  const value = text.trim();
  return tokenize(/^[-\d'"]|^(?:true|false)$/.test(value) ? value : `"${value}"`, "java");
}
