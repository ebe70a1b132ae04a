// Whoever hands an issue over vouches for what they saw, so the agents get no more than that.
import type { Nodes } from "mdast";
import { isTooIntricate, withinBudget } from "../messages/effort.js";
import { parseMarkdown } from "../messages/markdown.js";

type Span = [start: number, end: number];

const SHAPED = String.raw`[\p{L}\p{M}](?<![\p{ASCII}\p{sc=Latin}\p{DI}])`;
const RIGHT_TO_LEFT = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]`;
const tags = (letters: string): string =>
  letters.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

/** Each is kept only next to a character that it changes, so that no run of them can spell a message. */
const NEEDED = [
  String.raw`(?<=${SHAPED})[\u200c\u200d]`,
  String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})`,
  String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[\d#*])\ufe0f(?=\u20e3)`,
  String.raw`(?<=\p{sc=Han}|\p{sc=Mongolian}(?<!\p{DI}))\p{Variation_Selector}`,
  String.raw`(?<=${RIGHT_TO_LEFT})[\u200e\u200f]`,
  // The flags of England, Scotland and Wales.
  String.raw`(?<=\u{1f3f4})(?:${["gbeng", "gbsct", "gbwls"].map(tags).join("|")})\u{e007f}`,
];
const INVISIBLE = new RegExp(
  String.raw`(?![\t\n\r])(?=[\p{DI}\p{Cc}\ufff9-\ufffb])(?:(${NEEDED.join("|")})|[^])`,
  "gu",
);

export function withoutInvisibles(text: string): string {
  return text.replace(INVISIBLE, "$1");
}

/** Comments go first: an invisible character can decide whether a comment is in code. */
export function visibleMarkdown(markdown: string): string {
  // The parser's offsets do not count a byte order mark.
  const source = markdown.replace(/^\ufeff+/, "");
  if (!source.includes("<!--")) return withoutInvisibles(source);
  // Where parsing would take too long, nothing counts as code.
  const parsed = isTooIntricate(source)
    ? undefined
    : withinBudget(() => withoutComments(source, htmlIn(parseMarkdown(source))));
  return withoutInvisibles(parsed ?? withoutComments(source, [[0, source.length]]));
}

function htmlIn(node: Nodes): Span[] {
  if (node.type === "html") return [[node.position?.start.offset ?? 0, node.position?.end.offset ?? 0]];
  return "children" in node ? node.children.flatMap(htmlIn) : [];
}

/** Drops each comment that opens in one of the spans. One that never closes hides the rest, as in a browser. */
function withoutComments(source: string, html: Span[]): string {
  let kept = "";
  let done = 0;
  for (const [start, end] of html) {
    for (const { index } of source.slice(start, end).matchAll(/<!--/g)) {
      const opening = start + index;
      if (opening < done) continue;
      kept += source.slice(done, opening);
      const closing = source.indexOf("-->", opening + "<!".length);
      if (closing === -1) return kept;
      done = closing + "-->".length;
    }
  }
  return kept + source.slice(done);
}
