import type { Nodes } from "mdast";
import { isTooIntricate } from "../messages/effort.js";
import { parseMarkdown } from "../messages/markdown.js";

const UNTICKED_LINE = /^[ \t]*(?:[-+*]|\d+[.)]) \[ \] +(\S.*)$/gm;

/** The unticked items of the description's task lists, in order. One in code or in a comment is no item. */
export function untickedItems(description: string): string[] {
  if (!description.includes("[ ]")) return [];
  if (isTooIntricate(description))
    return [...description.matchAll(UNTICKED_LINE)].map(([, text = ""]) => text.trim());
  return itemsUnder(parseMarkdown(description)).filter((text) => text !== "");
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
