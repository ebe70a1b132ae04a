import type { Parents, Root, Text } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { defaultHandlers, toMarkdown, type Info, type Options, type State } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";

/** The parser's time grows with the square of the markup in a passage. This allows 3,000 marks in one. */
const MAX_PARSING_COST = 3000 ** 2;
const MAX_LINES = 3000;
const MAX_PIPES_IN_LINE = 60;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){16}|^[ \t]{80,}[-+*>\d]|[*_]{100}/m;

/** `ignored` names the constructs of micromark that are to be read as plain text. */
export function parseMarkdown(source: string, ignored: string[] = []): Root {
  return fromMarkdown(source, {
    extensions: [gfm(), { disable: { null: ignored } }],
    mdastExtensions: [gfmFromMarkdown()],
  });
}

export function writeMarkdown(tree: Root, extra: Options = {}): string {
  return toMarkdown(tree, {
    bullet: "-",
    handlers: { text: writeText },
    // Linear opens a collapsible section at "+++".
    unsafe: [{ atBreak: true, character: "+", after: "\\+" }],
    extensions: [gfmToMarkdown({ tablePipeAlign: false }), extra],
  }).replace(/^\n+|\n$/g, "");
}

/** Whether parsing it could take seconds or exhaust the stack. */
export function isTooIntricate(source: string): boolean {
  const lines = source.split("\n");
  if (lines.length > MAX_LINES || DEEP_NESTING.test(source)) return true;
  if (lines.some((line) => line.split("|").length > MAX_PIPES_IN_LINE)) return true;
  const costs = source
    .split("\n\n")
    .map((passage) => (passage.match(/[\n*_~`[\]<>|&\\@#]/g)?.length ?? 0) ** 2);
  return costs.reduce((sum, cost) => sum + cost, 0) > MAX_PARSING_COST;
}

/** Takes back the escapes in `snake_case` and `items[0]`, where they do nothing but spoil the source. */
function writeText(node: Text, parent: Parents | undefined, state: State, info: Info): string {
  return defaultHandlers
    .text(node, parent, state, info)
    .replace(/(?<=[a-z0-9])\\_(?=[a-z0-9])/gi, "_")
    .replace(/(?<=[a-z0-9(])\\\[(?=[a-z0-9]*\](?!\\?[(:]))/gi, "[");
}
