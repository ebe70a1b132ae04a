// The bot's comments, as elements built from their syntax tree. HTML in them stays text, and no image is loaded.
import type { Nodes, RootContent } from "mdast";
import { type ComponentChildren, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { parseMarkdown } from "../../markdown/syntax.js";
import { Fold, OutLink, Output, Table } from "../components.js";
import { Patch } from "./tabs/diff.js";

const TAGS: Partial<Record<Nodes["type"], string>> = {
  paragraph: "p",
  heading: "h3",
  blockquote: "blockquote",
  strong: "strong",
  emphasis: "em",
  delete: "del",
  break: "br",
  thematicBreak: "hr",
};

export function Markdown({ source }: { source: string }): JSX.Element {
  return useMemo(() => <div class="markdown">{withFolds(parseMarkdown(source).children)}</div>, [source]);
}

/** The bot folds long parts away. Others' text is quoted or escaped, so only its own folds are at the top level. */
function withFolds(blocks: RootContent[]): ComponentChildren[] {
  const shown: ComponentChildren[] = [];
  const open: { summary: string; from: number }[] = [];
  for (const block of blocks) {
    const html = block.type === "html" ? block.value : "";
    const summary = /^<details><summary>(.*)<\/summary>$/.exec(html)?.[1];
    const closed = html === "</details>" ? open.pop() : undefined;
    if (summary !== undefined) open.push({ summary, from: shown.length });
    else if (closed) shown.push(<Fold summary={closed.summary}>{shown.splice(closed.from)}</Fold>);
    else shown.push(elementOf(block));
  }
  return shown;
}

function elementOf(node: Nodes): ComponentChildren {
  const inner = (): ComponentChildren => ("children" in node ? node.children.map(elementOf) : null);
  const tag = TAGS[node.type];
  if (tag) return h(tag, null, inner());
  switch (node.type) {
    case "list":
      return node.ordered ? <ol start={node.start ?? 1}>{inner()}</ol> : <ul>{inner()}</ul>;
    case "listItem":
      return <li data-checked={node.checked ?? undefined}>{inner()}</li>;
    case "table": {
      const [columns = [], ...rows] = node.children.map((row) => row.children.map(elementOf));
      return <Table columns={columns} rows={rows} />;
    }
    case "link":
      return <OutLink to={node.url}>{inner()}</OutLink>;
    case "image":
      return <OutLink to={node.url}>{node.alt || "An image"}</OutLink>;
    case "inlineCode":
      return <code>{node.value}</code>;
    case "code":
      return node.lang === "diff" ? <Patch text={node.value} /> : <Output>{node.value}</Output>;
    default:
      return "value" in node ? node.value : inner();
  }
}
