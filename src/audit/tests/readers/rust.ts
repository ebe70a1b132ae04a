import { field, type SyntaxNode, type SyntaxTree, tokensOf } from "../../syntax/tree.js";
import { isBracketed, itemsOf } from "../body.js";
import {
  conditionOf,
  type Definition,
  FILE_SCOPE,
  inSuite,
  positionOf,
  rowOf,
  type Skip,
  type TestScope,
  withSkips,
} from "../definition.js";

const TEST = /^(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b(?!::)/;

export function readRust({ root }: SyntaxTree): Definition[] {
  return readItems(root.children, FILE_SCOPE);
}

/** Attributes are siblings of the item that they apply to. */
export function withAttributes(nodes: SyntaxNode[]): [item: SyntaxNode, attributes: SyntaxNode[]][] {
  const pending: SyntaxNode[] = [];
  return nodes.flatMap((node) => {
    if (node.type !== "attribute_item") return [[node, pending.splice(0)]];
    pending.push(node);
    return [];
  });
}

function readItems(nodes: SyntaxNode[], outer: TestScope): Definition[] {
  const inner = nodes.filter(({ type }) => type === "inner_attribute_item").flatMap(skipsOf);
  return withAttributes(nodes).flatMap(([node, attributes]) => {
    const scope = withSkips(outer, [...inner, ...attributes.flatMap(skipsOf)]);
    const name = field(node, "name")?.text ?? "";
    if (node.type === "function_item") return define(name, node, attributes, scope);
    const items = node.type === "token_tree" ? macroItems(node) : node.children;
    return readItems(items, node.type === "mod_item" ? inSuite(scope, name) : scope);
  });
}

/** The grammar leaves the inside of a macro such as `proptest!` as tokens, so its functions are assembled here. */
function macroItems({ children }: SyntaxNode): SyntaxNode[] {
  let name: SyntaxNode | undefined;
  return children.flatMap((node, at) => {
    if (children[at - 1]?.type === "fn") name = { ...node, field: "name" };
    if (node.type !== "token_tree") return [];
    if (children[at - 1]?.type === "#") return { ...node, type: "attribute_item" };
    if (!node.text.startsWith("{")) return [];
    const item = name && { ...node, type: "function_item", children: [name, { ...node, field: "body" }] };
    name = undefined;
    return item ?? node;
  });
}

function define(name: string, item: SyntaxNode, attributes: SyntaxNode[], scope: TestScope): Definition[] {
  const contents = attributes.map(contentOf);
  if (!contents.some((nodes) => TEST.test(nodes.map(({ text }) => text).join("")))) return [];
  const rows = contents
    .filter(([path]) => /^(?:test_)?case\b/.test(path?.text ?? ""))
    .map((nodes) => rowOf(itemsOf(nodes.findLast(isBracketed)).map(tokensOf)));
  const body = field(item, "body")?.children.slice(1, -1) ?? [];
  return [
    { ...scope, ...positionOf(attributes[0] ?? item, item), name, body, rows: rows.length > 0 ? rows : null },
  ];
}

/** What is between an attribute's square brackets. */
function contentOf({ children }: SyntaxNode): SyntaxNode[] {
  return children.find(({ type }) => type === "attribute")?.children ?? children.slice(1, -1);
}

function skipsOf(attribute: SyntaxNode): Skip[] {
  const [condition, { line }] = [conditionOf(attribute), attribute];
  const name = contentOf(attribute)[0]?.text;
  if (name === "ignore") return [{ condition: null, line }];
  if (name === "should_panic") return [{ condition: name, line }];
  if (name === "cfg" && !/^(?:! )?cfg test$/.test(condition)) return [{ condition, line }];
  return name === "cfg_attr" && /\bignore\b/.test(condition) ? [{ condition, line }] : [];
}
