import {
  argumentsOf,
  field,
  isCall,
  isString,
  namedChildren,
  pathOf,
  prune,
  stringValue,
  type SyntaxNode,
  type SyntaxTree,
  type Token,
  tokensOf,
  unwrapped,
} from "../../syntax/tree.js";
import { wordOf } from "../body.js";
import {
  branchCondition,
  conditionOf,
  type Definition,
  FILE_SCOPE,
  inSuite,
  listResolver,
  positionOf,
  type Row,
  rowOf,
  rowsOf,
  type Skip,
  skipCalls,
  type TestScope,
  withSkips,
} from "../definition.js";

const RUNNER = /^(?:[xf]?(?:it|describe)|x?(?:test|context|specify)|suite)$/;
const SUITE = /^[xf]?(?:describe|context|suite)$/;
const SKIP = /^(?:skip|todo|fails|failing|fixme|fail|expectFailure)$/;
const TAKES_ARGUMENT = /^(?:each|for|skipIf|runIf)$/;
const MODIFIER = /^(?:only|concurrent|sequential|serial|parallel|shuffle|describe)$/;
const SKIP_CALL = /^(?:t|this|ctx|context|test|testInfo)\.(?:skip|todo|fixme)$/;

/** One name in a chain such as `test.skip.each(rows)`, or one option such as `{ skip: true }`. */
interface Modifier {
  name: string;
  line: number;
  argument?: SyntaxNode;
}

export function readJs({ root }: SyntaxTree): Definition[] {
  const resolve = listResolver(root);
  const tableOf = (table: SyntaxNode | undefined, columns: string[] = []): Row[] =>
    table?.type === "template_string" ? templateRows(table) : rowsOf(resolve(table), columns);

  const visit = (node: SyntaxNode, scope: TestScope): Definition[] => {
    const chain = testChain(node, scope.suites.length > 0);
    if (chain) return define(node, chain, scope);
    return node.children.flatMap((child) => visit(child, scopeOf(node, child, scope)));
  };

  /** Tests in a loop have a case for each item, and tests under an `if` depend on it. */
  const scopeOf = (parent: SyntaxNode, child: SyntaxNode, scope: TestScope): TestScope => {
    if (child.field === "arguments" && pathOf(parent).at(-1) === "forEach")
      return { ...scope, rows: tableOf(field(field(parent, "function"), "object")) };
    if (child.field === "body" && /^for_(?:in_)?statement$/.test(parent.type))
      return { ...scope, rows: tableOf(field(parent, "right")) };
    const condition = parent.type === "if_statement" ? branchCondition(parent, child) : null;
    return condition === null ? scope : withSkips(scope, [{ condition, line: parent.line }]);
  };

  const define = (call: SyntaxNode, chain: Modifier[], outer: TestScope): Definition[] => {
    const [title, ...rest] = argumentsOf(call);
    const callback = rest.findLast(({ type }) => /^(?:arrow_function|function_expression)$/.test(type));
    const body = callback ? bodyOf(callback) : rest;
    const name = titleOf(title);
    const table = chain.find((link) => link.name === "each" || link.name === "for");
    const columns = tokensOf(namedChildren(field(callback, "parameters")).map(withoutType)).map(wordOf);
    const options = optionsOf(rest);
    // A skip call inside a nested test applies to that test alone.
    const own = prune(body, (node) => testChain(node, true) !== null);
    const scope = {
      ...withSkips(outer, [...skipsOf(chain, options), ...skipCalls(own, isSkipCall)]),
      rows: table
        ? tableOf(table.argument, columns.filter(Boolean))
        : (outer.rows ?? (name.includes("${") ? [] : null)),
      only:
        [...chain, ...options].find((one) => /^(?:only|fit|fdescribe)$/.test(one.name))?.line ?? outer.only,
    };
    const nested = body.flatMap((node) => visit(node, inSuite(scope, name)));
    if (chain.some((link) => SUITE.test(link.name))) return nested;
    const bodiless = rest.length === 0 ? [{ condition: null, line: call.line }] : [];
    return [{ ...withSkips(scope, bodiless), ...positionOf(call), name, body }, ...nested];
  };

  return visit(root, FILE_SCOPE);
}

/** Null unless the node is a call that defines a test or a suite. Inside a test, `t.test(…)` defines a subtest. */
function testChain(node: SyntaxNode, isNested: boolean): Modifier[] | null {
  if (!isCall(node) || field(node, "arguments")?.type !== "arguments") return null;
  const links = chainOf(field(node, "function"));
  const chain = isNested && links[0]?.name === "t" ? links.slice(1) : links;
  const fits = ({ name, argument }: Modifier, index: number): boolean => {
    if (index === 0) return RUNNER.test(name) && !argument;
    return argument ? TAKES_ARGUMENT.test(name) : SKIP.test(name) || MODIFIER.test(name);
  };
  // `test.skip(isWindows, "why")` and `test.skip()` skip the test around them, and define none.
  const [title, second] = argumentsOf(node);
  const startsWithText = title !== undefined && /^["'`]/.test(title.text);
  const defines = startsWithText || (second !== undefined && !isString(second));
  return defines && chain.length > 0 && chain.every(fits) ? chain : null;
}

function chainOf(callee: SyntaxNode | undefined): Modifier[] {
  const node = unwrapped(callee);
  if (!node) return [];
  const property = field(node, "property");
  if (property) return [...chainOf(field(node, "object")), { name: property.text, line: property.line }];
  if (!isCall(node)) return [{ name: node.type === "identifier" ? node.text : "", line: node.line }];
  const chain = chainOf(field(node, "function"));
  const list = field(node, "arguments");
  const argument = list?.type === "arguments" ? (argumentsOf(node)[0] ?? list) : list;
  return chain.map((link, index) => (index === chain.length - 1 ? { ...link, argument } : link));
}

/** Each computed part of a title becomes a placeholder. */
function titleOf(title: SyntaxNode | undefined): string {
  if (title && isString(title)) return stringValue(title);
  return title?.type === "binary_expression" ? namedChildren(title).map(titleOf).join("") : "${}";
}

function withoutType(parameter: SyntaxNode): SyntaxNode {
  return field(parameter, "pattern") ?? parameter;
}

function bodyOf(callback: SyntaxNode): SyntaxNode[] {
  const body = field(callback, "body");
  return body && body.type !== "statement_block" ? [body] : namedChildren(body);
}

function isSkipCall(node: SyntaxNode): boolean {
  if (isCall(node))
    return field(node, "function")?.type !== "call_expression" && SKIP_CALL.test(pathOf(node).join("."));
  // A bare `skip("why")` counts only as a statement, since a product may have a function of that name.
  const call = node.type === "expression_statement" ? unwrapped(node.children[0]) : undefined;
  return (
    !!call &&
    isCall(call) &&
    /^(?:skip|pending)$/.test(pathOf(call).join(".")) &&
    argumentsOf(call).every(isString)
  );
}

function optionsOf(args: SyntaxNode[]): Modifier[] {
  return namedChildren(args.find(({ type }) => type === "object")).flatMap((option) => {
    const [key, argument] = [field(option, "key") ?? option, field(option, "value") ?? option];
    return argument.type === "false" ? [] : { name: stringValue(key), line: key.line, argument };
  });
}

function skipsOf(chain: Modifier[], options: Modifier[]): Skip[] {
  return [...chain, ...options.filter(({ name }) => SKIP.test(name))].flatMap(({ name, line, argument }) => {
    if (!/^x|If$/.test(name) && !SKIP.test(name)) return [];
    const always = !argument || (SKIP.test(name) && (argument.type === "true" || isString(argument)));
    return { condition: always ? null : `${name} ${conditionOf(argument)}`, line };
  });
}

/** The table of a tagged template: a line of column names, then a line for each case. */
function templateRows(template: SyntaxNode): Row[] {
  const [header = ""] = stringValue(template).trim().split("\n", 1);
  const columns = header.split("|").map((name) => name.trim());
  const rows: Token[][][] = [];
  for (const node of template.children) {
    if (node.type === "template_substitution") rows.at(-1)?.push(tokensOf(namedChildren(node)));
    else if (node.text.includes("\n")) rows.push([]);
  }
  return rows.filter((cells) => cells.length > 0).map((cells) => rowOf(cells, columns));
}
