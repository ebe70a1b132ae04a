import type { Nodes } from "mdast";
import { withTree } from "./bounded.js";
import { hiddenElements } from "./hidden-html.js";
import { markupIn } from "./html.js";
import { coverageOf, spanOf } from "./spans.js";

const QUOTING_ELEMENTS = new Set(
  "blockquote code kbd listing plaintext pre q samp textarea tt var xmp".split(" "),
);
/** The parser does not know of formulas, and gives them as text. */
const FORMULA = /\$\$[^$]*\$\$|(?<![\w$])\$(?!\s)[^$\n]*(?<!\s)\$(?![\w$])/g;

/** The author's own words, without those that are quoted, shown as code or hidden. */
export function spokenIn(source: string): string | null {
  return withTree(source, (tree) => {
    const markup = markupIn(source, tree);
    const quoted = markup.elements
      .filter(({ tag }) => QUOTING_ELEMENTS.has(tag.name))
      .map(({ span }) => span);
    const tags = markup.tags.map(({ span }) => span);
    const isMuted = coverageOf(source, [...quoted, ...tags, ...markup.comments, ...hiddenElements(markup)]);

    function spoken(node: Nodes): string {
      if (node.type === "text") return isMuted(spanOf(node)[0]) ? " " : node.value.replace(FORMULA, " ");
      if (node.type === "blockquote" || node.type === "footnoteDefinition" || !("children" in node))
        return " ";
      const shown: Nodes[] =
        node.type === "table"
          ? node.children.flatMap((row) => row.children.slice(0, node.align?.length))
          : node.children;
      return ` ${shown.map(spoken).join("")} `;
    }
    return spoken(tree);
  });
}
