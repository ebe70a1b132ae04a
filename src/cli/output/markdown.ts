import { stripVTControlCharacters } from "node:util";
import type { List, Nodes, RootContent, Table } from "mdast";
import { stripAnsi } from "../../common/text.js";
import { withTree } from "../../markdown/bounded.js";
import type { OutputStream, Terminal } from "../terminal.js";
import { type Paint, paintFor, plain, type Tint } from "./colour.js";
import { printable } from "./format.js";

/** Turns Markdown from anyone into text that is safe to print. */
export type RenderMarkdown = (source: string) => string;

interface MarkdownStyle {
  paint: Paint;
  columns: number;
}

const FOLD_START = /^<details(?: open)?>\s*<summary>(.*)<\/summary>$/;
const WIDE_CHARACTER = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu;

/**
 * Lays Markdown out if `stream` is a terminal. A pipe gets the source, which scripts search or put in a CI job's
 * summary. So does a terminal, if the text is beyond the limits of the parse.
 */
export function markdownFor(
  { environment }: Pick<Terminal, "environment">,
  stream: OutputStream,
): RenderMarkdown {
  const paint = paintFor({ stdout: stream, environment });
  return (source) => {
    const text = printable(stripAnsi(source));
    // An agent's JSON result would lose its backslashes if it were rendered.
    if (!stream.isTTY || text.startsWith("{")) return text;
    return withTree(text, (tree) => render(tree, { paint, columns: stream.columns || 80 })) || text;
  };
}

function render(node: Nodes, style: MarkdownStyle): string {
  const { paint } = style;
  const inner = (): string =>
    "children" in node ? node.children.map((child) => render(child, style)).join("") : "";
  // Line by line, so that the colour does not reach a margin that is added later.
  const tinted = (tint: Tint, text: string): string => text.replace(/.+/g, (line) => paint(tint, line));
  // The parser decodes character references such as `&#x202e;`, so its values need cleaning again.
  const value = "value" in node ? printable(node.value) : "";
  const url = "url" in node ? printable(node.url) : "";

  switch (node.type) {
    case "root":
      return renderBlocks(node.children, style);
    case "heading": {
      const text = inner();
      const rule = (node.depth <= 2 ? "═" : "─").repeat(Math.min(widthOf(text), style.columns));
      return `${tinted("bold", text)}\n${paint("dim", rule)}`;
    }
    case "strong":
      return tinted("bold", inner());
    case "emphasis":
      return tinted("italic", inner());
    case "delete":
      return paint === plain ? `~~${inner()}~~` : tinted("strikethrough", inner());
    case "inlineCode":
      return paint === plain ? `\`${value}\`` : tinted("cyan", value);
    case "code":
      return indent(
        value.replace(/.+/g, (line) => paint(codeTint(line, node.lang), line)),
        "    ",
      );
    case "blockquote":
      return indent(renderBlocks(node.children, style), `${paint("dim", "│")} `);
    case "list":
      return renderList(node, style);
    case "table":
      return renderTable(node, style);
    case "link":
    case "image": {
      // The address is always shown, so that a link's text cannot disguise it.
      const text = node.type === "link" ? inner() : printable(node.alt ?? "");
      return text === "" || text === url ? paint("underline", url) : `${text} (${paint("underline", url)})`;
    }
    case "linkReference":
    case "imageReference":
      return `${"alt" in node ? printable(node.alt ?? "") : inner()} [${printable(node.identifier)}]`;
    case "definition":
      return `[${printable(node.identifier)}]: ${paint("underline", url)}`;
    case "footnoteReference":
      return `[^${printable(node.identifier)}]`;
    case "footnoteDefinition":
      return `[^${printable(node.identifier)}]: ${renderBlocks(node.children, style)}`;
    case "break":
      return "\n";
    case "thematicBreak":
      return paint("dim", "─".repeat(Math.min(style.columns, 40)));
    default:
      return value + inner();
  }
}

/** A terminal cannot fold, so a `<details>` section is shown open, indented under its summary. Other HTML stays text. */
function renderBlocks(blocks: RootContent[], style: MarkdownStyle, separator = "\n\n"): string {
  let depth = 0;
  const parts = blocks.flatMap((block) => {
    const html = block.type === "html" ? block.value.trim() : "";
    if (html === "</details>" && depth > 0) {
      depth -= 1;
      return [];
    }
    const margin = "  ".repeat(Math.min(depth, 10));
    const summary = FOLD_START.exec(html)?.[1];
    if (summary === undefined) return [indent(render(block, style), margin)];
    depth += 1;
    return [`${margin}▾ ${style.paint("bold", summary)}`];
  });
  return parts.join(separator);
}

function renderList({ children, ordered, start, spread }: List, style: MarkdownStyle): string {
  const items = children.map((item, index) => {
    const bullet = ordered ? `${(start ?? 1) + index}. ` : "• ";
    const box = typeof item.checked === "boolean" ? `[${item.checked ? "x" : " "}] ` : "";
    const text = box + renderBlocks(item.children, style, item.spread ? "\n\n" : "\n");
    return bullet + indent(text, " ".repeat(bullet.length)).slice(bullet.length);
  });
  return items.join(spread ? "\n\n" : "\n");
}

/** A table that is wider than the terminal becomes one `Heading: value` block for each row. */
function renderTable(table: Table, style: MarkdownStyle): string {
  const { paint, columns } = style;
  const [head = [], ...body] = table.children.map((row) => row.children.map((cell) => render(cell, style)));
  const widths = head.map((title, column) =>
    body.reduce((most, row) => Math.max(most, widthOf(row[column] ?? "")), widthOf(title)),
  );
  const titles = head.map((title) => title && paint("bold", title));
  if (body.length > 0 && widths.reduce((sum, width) => sum + width + 2, -2) > columns) {
    const labelled = (cell: string, column: number): string[] =>
      cell === "" ? [] : [titles[column] ? `${titles[column]}: ${cell}` : cell];
    return body.map((row) => row.flatMap(labelled).join("\n")).join("\n\n");
  }
  function padded(cell: string, column: number): string {
    const padding = "".padEnd((widths[column] ?? 0) - widthOf(cell));
    return table.align?.[column] === "right" ? padding + cell : cell + padding;
  }
  const rule = widths.map((width) => paint("dim", "─".repeat(width)));
  return [titles, rule, ...body].map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

function codeTint(line: string, language: string | null | undefined): Tint {
  if (language !== "diff") return "cyan";
  return line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim";
}

function indent(text: string, margin: string): string {
  return text
    .split("\n")
    .map((line) => (line === "" ? margin.trimEnd() : margin + line))
    .join("\n");
}

function widthOf(text: string): number {
  return stripVTControlCharacters(text).replace(/\p{M}/gu, "").replace(WIDE_CHARACTER, "  ").length;
}
