import type { InlineCode } from "mdast";
import type { Options } from "mdast-util-to-markdown";
import { shorten } from "../common/text.js";
import { codeBlock, codeSpan, printable } from "./code.js";
import { defuse, isDefused } from "./defuse.js";
import { isBrief, isTooDeep, isTooIntricate, withinBudget } from "./effort.js";
import { parseMarkdown, writeMarkdown } from "./markdown.js";
import { breakReferences, hasClosingKeyword, hasReference } from "./references.js";

// For text from issues and agents that goes out under our name.

export { codeBlock, codeSpan };

/** No tracker takes a longer comment. */
const MAX_LENGTH = 65_536;
const MAX_SUBJECT_LENGTH = 256;

/** These are read as the text that they are written with. A definition would reach into our own words. */
const IGNORED = ["htmlFlow", "htmlText", "definition", "gfmFootnoteDefinition"];
const BLOCKS = ["blockQuote", "codeFenced", "codeIndented", "headingAtx", "list", "thematicBreak"];

/** One line that starts with a letter and has no character that Markdown gives a meaning to. */
const PROSE = /^\p{L}[\p{L}\p{N}\p{Emoji_Presentation} .,:;!?'"()%/…-]*(?<! )$/u;
const LINK_OR_COMMAND = /w\.|:\/|\/countersign/i;

const ONE_LINE: Options = {
  handlers: { inlineCode: (node: InlineCode) => codeSpan(node.value) },
  unsafe: ["|", "\n", "\r"].map((character) => ({ character })),
};

/**
 * Markdown that reads as it did, but mentions nobody, touches no issue, loads nothing, has no heading and
 * leaves nothing open. Set it apart with blank lines. Shorten the text before, never after: escapes add to it.
 */
export function safeMarkdown(text: string): string {
  const source = printable(shorten(text, MAX_LENGTH));
  return rewrite(source, IGNORED) ?? codeBlock(source);
}

/** The same on one line, fit for a list item or a table cell. */
export function safeInline(text: string): string {
  const source = oneLine(printable(shorten(text, MAX_LENGTH)));
  return rewrite(source, [...IGNORED, ...BLOCKS], ONE_LINE) ?? codeSpan(source);
}

/** For a commit's subject or a pull request's title, where a code span protects nothing. */
export function plainSubject(text: string): string {
  const visible = printable(shorten(text, MAX_LENGTH)).replace(
    /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
    "",
  );
  const line = oneLine(visible)
    .replace(/\[( ?(?:(?:skip|no)[ _-]\w+|\w+[ _-]skip) ?)\]/gi, "($1)")
    .replace(/(skip)-(checks)|(NO)_(CI)(?=\*)/gi, "$1$3 $2$4")
    .replaceAll("<!--", "<! --");
  return shorten(breakReferences(line, hasClosingKeyword(line)), MAX_SUBJECT_LENGTH);
}

/** Undefined where the text can only be shown safely as code. */
function rewrite(source: string, ignored: string[], options?: Options): string | undefined {
  if (isPlain(source)) return source;
  if (isTooIntricate(source)) return undefined;
  const work = (): string | undefined => {
    const tree = parseMarkdown(source, ignored);
    if (isTooDeep(tree)) return undefined;
    defuse(tree);
    const written = writeMarkdown(tree, options);
    // Not every tree survives being written out, so the result is read again as a tracker would read it.
    return isDefused(parseMarkdown(written)) ? written : undefined;
  };
  return isBrief(source) ? work() : withinBudget(work);
}

/** Most texts would come back from the parser as they went in. */
function isPlain(source: string): boolean {
  return (
    PROSE.test(source) && !LINK_OR_COMMAND.test(source) && !hasReference(source, hasClosingKeyword(source))
  );
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
