import type { Nodes } from "mdast";
import { withTree } from "./bounded.js";

export function untickedItemsIn(source: string): string[] | null {
  return withTree(source, (tree) => itemsUnder(tree).filter((text) => text !== ""));
}

function itemsUnder(node: Nodes): string[] {
  if (!("children" in node) || node.type === "blockquote") return [];
  const nested = node.children.flatMap(itemsUnder);
  const [first] = node.children;
  if (node.type !== "listItem" || node.checked !== false || !first) return nested;
  return [textOf(first).replace(/\s+/g, " ").trim(), ...nested];
}

function textOf(node: Nodes): string {
  if (node.type === "break") return " ";
  if (node.type === "text" || (node.type === "html" && !node.value.startsWith("<!--"))) return node.value;
  if (node.type === "inlineCode") return `\`${node.value}\``;
  return "children" in node ? node.children.map(textOf).join("") : "";
}
