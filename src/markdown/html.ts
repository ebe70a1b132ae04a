// The HTML in a Markdown text, read as a browser reads it: an element or a comment may span many Markdown nodes.
import type { Html, Root } from "mdast";
import { nodesOf, type SourceSpan, spanOf } from "./spans.js";

export interface Tag {
  span: SourceSpan;
  /** In lower case. */
  name: string;
  closing: boolean;
  /** What stands between the name and the `>`. */
  attributes: { text: string; span: SourceSpan };
}

export interface ParsedHtml {
  /** With declarations, processing instructions and whatever else a browser takes for a comment. */
  comments: SourceSpan[];
  tags: Tag[];
  /** From each opening tag to its closing one. One that is not closed ends with its paragraph, or with the text. */
  elements: { tag: Tag; span: SourceSpan; closed: boolean }[];
}

/** Every closing mark is optional: an unclosed comment or tag extends to the end of the text. */
const COMMENT = String.raw`<!--(?:-?>|[^]*?(?:--!?>|$))|<!\[CDATA\[[^]*?\]\]>|<\?[^]*?\?>|<(?:[!?]|/(?![a-z]))[^>]*>?`;
const TAG = String.raw`<(/?)([a-z][^\s/>]*)((?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*)>?`;
const TOKEN = new RegExp(`${COMMENT}|${TAG}`, "gi");
const EMPTY = new Set(["br", "hr", "img", "input", "source", "wbr"]);
/** A browser opens these again in each later paragraph, or they end the paragraph themselves. */
const OUTLAST_PARAGRAPHS = new Set("a b blockquote code div em i pre s strike strong tt".split(" "));

export function markupIn(source: string, tree: Root): ParsedHtml {
  const nodes = nodesOf(tree);
  const html = nodes.filter((node) => node.type === "html");
  const paragraphs = nodes
    .filter(({ type }) => ["paragraph", "heading", "tableCell"].includes(type))
    .map(spanOf);
  const comments: SourceSpan[] = [];
  const tags: Tag[] = [];
  for (const { 0: token, 1: slash, 2: name, 3: text = "", index } of onlyHtml(source, html).matchAll(TOKEN)) {
    const span: SourceSpan = [index, index + token.length];
    if (name === undefined) {
      comments.push(span);
      continue;
    }
    const start = index + `<${slash}${name}`.length;
    const attributes: Tag["attributes"] = { text, span: [start, start + text.length] };
    tags.push({ span, name: name.toLowerCase(), closing: slash === "/", attributes });
  }

  const closers = closersOf(tags);
  const elements = tags
    .filter(({ closing }) => !closing)
    .map((tag): ParsedHtml["elements"][number] => {
      const [start] = tag.span;
      const closer = EMPTY.has(tag.name) ? tag : closers.get(tag);
      if (closer) return { tag, span: [start, closer.span[1]], closed: true };
      const around = OUTLAST_PARAGRAPHS.has(tag.name)
        ? undefined
        : paragraphs.find(([from, to]) => from <= start && start < to);
      return { tag, span: [start, around?.[1] ?? source.length], closed: false };
    });
  return { comments, tags, elements };
}

function closersOf(tags: Tag[]): Map<Tag, Tag> {
  const open = new Map<string, Tag[]>();
  const closers = new Map<Tag, Tag>();
  for (const tag of tags) {
    const sameName = open.get(tag.name) ?? [];
    open.set(tag.name, sameName);
    const opener = tag.closing ? sameName.pop() : void sameName.push(tag);
    if (opener) closers.set(opener, tag);
  }
  return closers;
}

/** The source with spaces in place of all but its HTML. A renderer escapes the rest, so it can close nothing. */
function onlyHtml(source: string, nodes: Html[]): string {
  let result = "";
  for (const node of nodes) {
    const [start, end] = spanOf(node);
    // The source of a node in a quotation has a `>` before each line, and its value has not.
    const own = node.value.split(/[\r\n]/);
    const lines = source
      .slice(start, end)
      .split(/[\r\n]/)
      .map((line, index) =>
        line.slice(Math.max(0, line.length - (own[index] ?? line).length)).padStart(line.length),
      );
    result += " ".repeat(start - result.length) + lines.join("\n");
  }
  return result.padEnd(source.length);
}
