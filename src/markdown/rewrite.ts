import type { InlineCode } from "mdast";
import type { Options } from "mdast-util-to-markdown";
import { isDeeperThan, marksIn, withTree } from "./bounded.js";
import { codeSpan } from "./code.js";
import { defuse, isDefused } from "./defuse.js";
import { writeMarkdown } from "./syntax.js";

/** Constructs to read as plain text. A link definition could change the bot's own text around the quotation. */
const IGNORED = ["htmlFlow", "htmlText", "definition", "gfmFootnoteDefinition"];
const BLOCKS = ["blockQuote", "codeFenced", "codeIndented", "headingAtx", "list", "thematicBreak"];

const ONE_LINE: Options = {
  handlers: { inlineCode: (node: InlineCode) => codeSpan(node.value) },
  unsafe: ["|", "\n", "\r"].map((character) => ({ character })),
};

/** The parser's time grows with the square of the markup in a passage. This allows 3,000 marks in one. */
const MAX_PARSING_COST = 3000 ** 2;
/** The writer's time doubles with each level. */
const MAX_DEPTH = 32;

export interface Quotation {
  source: string;
  inline: boolean;
}

/** The same text, defused. Null where it can only be shown safely as code. */
export function rewrite({ source, inline }: Quotation): string | null {
  // A code block is nearly as good, so a text that would probably time out is not parsed.
  const cost = source.split("\n\n").reduce((sum, passage) => sum + marksIn(passage) ** 2, 0);
  if (cost > MAX_PARSING_COST) return null;
  const written = withTree(
    source,
    (tree) => {
      if (isDeeperThan(MAX_DEPTH, tree)) return null;
      defuse(tree);
      return writeMarkdown(tree, inline ? ONE_LINE : {});
    },
    inline ? [...IGNORED, ...BLOCKS] : IGNORED,
  );
  // Not every tree survives being written out, so the result is read again as a tracker would read it.
  return written !== null && withTree(written, isDefused) ? written : null;
}
