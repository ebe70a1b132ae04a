import type { ParsedHtml, Tag } from "./html.js";
import { matchesIn, type SourceSpan } from "./spans.js";

/** The elements that trackers draw. They drop any other tag, and show what is inside it. */
const DRAWN = new Set(
  (
    "a abbr b bdo blockquote br caption cite code dd del details dfn div dl dt em figcaption figure h1 h2 h3 h4 h5 " +
    "h6 hr i img ins kbd li mark ol p picture pre q rt ruby s samp small source span strike strong sub summary sup " +
    "table tbody td tfoot th thead time tr tt ul var video wbr"
  ).split(" "),
);
const NEVER_SHOWN = new Set("audio math noscript object rp svg template video".split(" "));
/** GitHub shows these tags as text, so an unclosed one is only being mentioned, and hides nothing. */
const NOT_SHOWN_IF_CLOSED = new Set("iframe noembed noframes script style title".split(" "));
const HIDING_ATTRIBUTE =
  /(?:^|\s)hidden(?![\w-])|display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?![.\d])/i;
const ADDRESS = /\s(?:href|src)\s*=\s*(?:"https?:[^\s"]*"|'https?:[^\s']*'|https?:[^\s"']*)/gi;
const PLACEHOLDER = /^[a-z][a-z\d]{0,29}$/;

/** The elements of which a reader sees nothing. */
export function hiddenElements({ elements }: ParsedHtml): SourceSpan[] {
  return elements
    .filter(({ tag: { name, attributes }, closed }) => {
      if (NEVER_SHOWN.has(name) || (closed && NOT_SHOWN_IF_CLOSED.has(name))) return true;
      return DRAWN.has(name) && HIDING_ATTRIBUTE.test(attributes.text);
    })
    .flatMap(({ tag, span }): SourceSpan[] =>
      // A video is shown, and only the text in it is not.
      tag.name === "video" ? [[tag.span[1], span[1]]] : [span],
    );
}

/** The spans of HTML to remove. A tag keeps at most its name and the address that it links to or shows. */
export function hiddenHtml(source: string, markup: ParsedHtml): SourceSpan[] {
  const unknown = markup.tags.filter(({ name }) => !DRAWN.has(name));
  return [
    ...markup.comments,
    ...hiddenElements(markup),
    ...markup.tags.flatMap((tag) => hiddenAttributes(source, tag)),
    ...unknown
      .filter((tag, index) => !isPlaceholder(source, unknown[index - 1], tag, unknown[index + 1]))
      .map(({ span }) => span),
  ];
}

function hiddenAttributes(source: string, { name, closing, attributes: { text, span } }: Tag): SourceSpan[] {
  if (/^\s*\/?$/.test(text)) return [];
  const [address] = !closing && ["a", "img", "video"].includes(name) ? matchesIn(source, span, ADDRESS) : [];
  if (!address) return [span];
  return [
    [span[0], address[0]],
    [address[1], span[1]],
  ];
}

/** Keeps a lone unknown tag, as in `List<String>`. Adjacent ones are removed: they could spell a message. */
function isPlaceholder(source: string, before: Tag | undefined, tag: Tag, after: Tag | undefined): boolean {
  const touches = (first?: Tag, second?: Tag): boolean =>
    !!first && !!second && !/[\p{L}\p{N}]/u.test(source.slice(first.span[1], second.span[0]));
  return PLACEHOLDER.test(tag.name) && !touches(before, tag) && !touches(tag, after);
}
