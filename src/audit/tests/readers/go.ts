import {
  argumentsOf,
  descendants,
  field,
  isCall,
  isString,
  namedChildren,
  pathOf,
  prune,
  stringValue,
  type SyntaxNode,
  type SyntaxTree,
} from "../../syntax/tree.js";
import {
  type Definition,
  FILE_SCOPE,
  inSuite,
  positionOf,
  rowsOf,
  type Skip,
  skipCalls,
  type TestScope,
  withSkips,
} from "../definition.js";

const TEST_NAME = /^(?!TestMain$)(?:Test|Fuzz|Example)(?![a-z])/;
const SKIP_CALL = /(?:^|\.)(?:t|tb|f|s|suite|T)\.Skip(?:f|Now)?$/;

export function readGo({ root, comments }: SyntaxTree): Definition[] {
  const header = comments.filter(({ start }) => start < (root.children[0]?.start ?? 0));
  const scope = withSkips(FILE_SCOPE, header.flatMap(buildConstraint));
  return root.children.flatMap((node) => {
    const name = field(node, "name")?.text ?? "";
    return TEST_NAME.test(name) && field(node, "body") ? define(name, node, scope) : [];
  });
}

function buildConstraint({ text, line }: SyntaxNode): Skip[] {
  const tags = /^\/\/(?:go:| ?\+)build (.*)/.exec(text)?.[1]?.trim();
  return tags ? [{ condition: tags === "ignore" ? null : tags, line }] : [];
}

/** The test, and the subtests that it starts under names of their own. */
function define(name: string, func: SyntaxNode, outer: TestScope): Definition[] {
  const statements = namedChildren(namedChildren(field(func, "body"))[0]);
  const unnested = descendants(statements, ({ type }) => type !== "block");
  const subtests = unnested.filter((node) => isRun(node) && argumentsOf(node).slice(0, 1).some(isString));
  const table = unnested.find(isTable);
  const list = field(table, "body");
  const body = prune(statements, (node) => node === list);
  const own = prune(statements, (node) => subtests.includes(node));
  const skips = skipCalls(own, (node) => isCall(node) && SKIP_CALL.test(pathOf(node).join(".")));
  const scope = withSkips(outer, skips);
  const runsCases = subtests.length === 0 && descendants(own).some(isRun);
  const rows = table ? rowsOf(list, columnsOf(table)) : runsCases ? [] : null;
  return [
    { ...scope, ...positionOf(func), name, body, rows },
    ...subtests.map(argumentsOf).flatMap(([title, inner]) => {
      if (!title || inner?.type !== "func_literal") return [];
      return define(stringValue(title).replaceAll(" ", "_"), inner, inSuite(scope, name));
    }),
  ];
}

function isRun(node: SyntaxNode): boolean {
  return isCall(node) && pathOf(node).at(-1) === "Run";
}

/** A slice or map of anonymous structs, or of a type with a name such as `testCase`. */
function isTable(node: SyntaxNode): boolean {
  const element = node.type === "composite_literal" ? elementType(node) : undefined;
  return element?.type === "struct_type" || /^test|cases?$/i.test(element?.text ?? "");
}

function elementType(literal: SyntaxNode): SyntaxNode | undefined {
  return field(field(literal, "type"), "element") ?? field(field(literal, "type"), "value");
}

function columnsOf(table: SyntaxNode): string[] {
  const fields = namedChildren(namedChildren(elementType(table))[0]).flatMap(namedChildren);
  return fields.filter((node) => node.field === "name").map(({ text }) => text);
}
