import { descendants, isNumber, isString, stringValue, type SyntaxTree } from "./tree.js";

export interface Literal {
  /** A string without its quotes, or a number without its sign and suffix. */
  value: string;
  start: number;
  end: number;
}

const IN_DATA =
  /"((?:[^"\\\n]|\\.){0,200})"|'((?:[^'\\\n]|\\.){0,200})'|(?<![\w.])(\d[\d_]{0,20}(?:\.\d{1,20})?)/g;

/** The strings and numbers of a file. In a data file, which has no tree, they are found by their quotes and digits. */
export function literalsIn({ language, root, text }: SyntaxTree): Literal[] {
  if (language === null) {
    return Array.from(text.matchAll(IN_DATA), (match) => ({
      value: match.slice(1).join(""),
      start: match.index,
      end: match.index + match[0].length,
    }));
  }
  return descendants([root])
    .filter((node) => isNumber(node) || (isString(node) && node.type !== "regex"))
    .map((node) => ({
      value: isString(node) ? stringValue(node) : (/^\d[\d_]*(?:\.\d+)?/.exec(node.text)?.[0] ?? node.text),
      start: node.start,
      end: node.end,
    }));
}
