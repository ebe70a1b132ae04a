import type { Parents, Root, Text } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { defaultHandlers, type Info, type Options, type State, toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";

/** Has no limit, and is for the browser. The service parses through `withTree`. */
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
    unsafe: [
      // Linear opens a collapsible section at "+++".
      { atBreak: true, character: "+", after: "\\+" },
      // Maths can hide text or end a code span early, and an unclosed "$$" swallows the rest of a comment.
      { character: "$", inConstruct: "phrasing", notInConstruct: ["destinationLiteral", "destinationRaw"] },
    ],
    extensions: [gfmToMarkdown({ tablePipeAlign: false }), extra],
  }).replace(/^\n+|\n$/g, "");
}

/** Removes needless escapes, as in `snake_case` and `items[0]`. */
function writeText(node: Text, parent: Parents | undefined, state: State, info: Info): string {
  return defaultHandlers
    .text(node, parent, state, info)
    .replace(/(?<=[a-z0-9])\\_(?=[a-z0-9])/gi, "_")
    .replace(/(?<=[a-z0-9(])\\\[(?=[a-z0-9]*\](?!\\?[(:]))/gi, "[");
}
