// The person who assigns an issue vouches only for what they could see, so agents get nothing else.
import type { Code, Nodes, Table } from "mdast";
import { withTree } from "./bounded.js";
import { hiddenHtml } from "./hidden-html.js";
import { hiddenInLink, hiddenInReferences } from "./hidden-links.js";
import { markupIn } from "./html.js";
import { withoutInvisibles } from "./invisibles.js";
import { coverageOf, type Edit, edited, matchesIn, nodesOf, type SourceSpan, spanOf } from "./spans.js";

const LANGUAGE = /^[\w+#.-]{1,32}$/;
const DIAGRAM_COMMENT = /%%.*/g;
const BLANK_MATH = /\\[hv]?phantom\s*\{(?:[^{}]|\{[^{}]*\})*\}?/g;
const NUMERIC_ENTITY = /&#(?:x[\da-f]{1,6}|\d{1,7});/gi;

/** The source without anything that its rendering hides. */
export function visibleIn(source: string): string | null {
  return withTree(source, (tree) => {
    const edits = [
      ...hiddenHtml(source, markupIn(source, tree)),
      ...nodesOf(tree).flatMap((node) => hiddenIn(source, node)),
    ];
    return edited(source, [...edits, ...hiddenInReferences(source, tree, coverageOf(source, edits))]);
  });
}

function hiddenIn(source: string, node: Nodes): Edit[] {
  const span = spanOf(node);
  switch (node.type) {
    case "link":
    case "linkReference":
    case "image":
      return hiddenInLink(source, node);
    case "code":
      return inCode(source, node);
    case "table":
      return surplusCells(node);
    case "text":
    case "html":
      return [
        ...matchesIn(source, span, BLANK_MATH),
        ...matchesIn(source, span, NUMERIC_ENTITY).filter((entity) => isInvisible(source.slice(...entity))),
      ];
    default:
      return [];
  }
}

/** A fence's first line is never shown, so only its language is kept. */
function inCode(source: string, code: Code): SourceSpan[] {
  const [start, end] = spanOf(code);
  const [opening = "", fence = ""] = /^(\s*(?:`{3,}|~{3,})[ \t]*).*/.exec(source.slice(start, end)) ?? [];
  if (!code.lang) return [];
  const language = LANGUAGE.test(code.lang) ? code.lang : "";
  const body: SourceSpan = [start + opening.length, end];
  return [
    [start + fence.length + language.length, body[0]],
    ...(language === "mermaid" ? matchesIn(source, body, DIAGRAM_COMMENT) : []),
    ...(language === "math"
      ? [BLANK_MATH, /(?<!\\)%.*/g].flatMap((each) => matchesIn(source, body, each))
      : []),
  ];
}

/** A row is cut to the width of the header. */
function surplusCells({ children: [header, ...rows] }: Table): SourceSpan[] {
  return rows.flatMap(({ children }) => children.slice(header?.children.length).map(spanOf));
}

function isInvisible(entity: string): boolean {
  const code = Number(`0${entity.slice("&#".length, -1)}`);
  return code <= 0x10ffff && withoutInvisibles(String.fromCodePoint(code)) === "";
}
