import type { Link, Nodes, PhrasingContent } from "mdast";
import { blockContent, printable, safeLanguage, spanContent } from "./code.js";
import { hasClosingKeyword, hasReference, isTrackerUrl } from "./references.js";

const LIVE_NODES = ["html", "image", "heading", "definition", "footnoteDefinition"];

interface DefuseContext {
  /** The passage has a closing keyword. */
  closing: boolean;
  inLink: boolean;
  inBold: boolean;
}

/** Rewrites the tree in place so that posting it has no side effects. References become code, which trackers ignore. */
export function defuse(node: Nodes): void {
  if (node.type === "code") {
    Object.assign(node, { value: blockContent(node.value), lang: safeLanguage(node.lang), meta: null });
  } else if (node.type === "heading") {
    const children = defusePassage(node.children, true);
    Object.assign(node, {
      type: "paragraph",
      children: children.length > 0 ? [{ type: "strong", children }] : [],
    });
  } else if (node.type === "paragraph" || node.type === "tableCell") {
    node.children = defusePassage(node.children, false);
  } else if ("children" in node) {
    node.children.forEach(defuse);
  }
}

export function isDefused(node: Nodes): boolean {
  if (LIVE_NODES.includes(node.type)) return false;
  if (node.type === "text") return !hasReference(node.value, false);
  if (node.type === "link" && !ordinaryUrl(node.url)) return false;
  return !("children" in node) || node.children.every(isDefused);
}

function defusePassage(nodes: PhrasingContent[], inBold: boolean): PhrasingContent[] {
  const closing = hasClosingKeyword(printable(nodes.map(textOf).join("")));
  return defuseRun(nodes, { closing, inBold, inLink: false });
}

function defuseRun(nodes: PhrasingContent[], context: DefuseContext): PhrasingContent[] {
  // Join texts first: removing a node may have brought "@" and "name" together.
  const joined = joinNeighbours(nodes.flatMap((node) => defuseNode(node, context)));
  return joinNeighbours(
    joined.flatMap((node) => (node.type === "text" ? defuseText(node.value, context) : node)),
  );
}

function defuseNode(node: PhrasingContent, context: DefuseContext): PhrasingContent[] {
  switch (node.type) {
    case "inlineCode":
      return [code(node.value)];
    case "image":
      return defuseLink({ type: "link", url: node.url, children: [text(node.alt || "image")] }, context);
    case "link":
      return defuseLink(node, context);
    case "strong":
    case "emphasis":
    case "delete": {
      const isBold = node.type === "strong";
      const children = defuseRun(node.children, { ...context, inBold: context.inBold || isBold });
      return children.length === 0 || (isBold && context.inBold) ? children : [{ ...node, children }];
    }
    default:
      return [node];
  }
}

function defuseLink(link: Link, context: DefuseContext): PhrasingContent[] {
  const children = defuseRun(link.children, { ...context, inLink: true });
  if (context.inLink || link.url === "") return children;
  const url = ordinaryUrl(link.url);
  if (url) return [{ type: "link", url, children }];
  if (textOf(link) === link.url) return [code(link.url)];
  return [...children, text(" ("), code(link.url), text(")")];
}

/** Undefined for a relative link too, which may lead to an issue. */
function ordinaryUrl(written: string): string | undefined {
  if (!/^(?:https?:\/\/|mailto:)/i.test(written) || !URL.canParse(written)) return undefined;
  if (isTrackerUrl(new URL(written))) return undefined;
  return written.replace(/[\s\p{Cc}<>|`\\]/gu, encodeURIComponent);
}

/** A whole word goes into code, since what is left of a split one could be a reference of its own. */
function defuseText(value: string, { closing }: DefuseContext): PhrasingContent[] {
  return printable(value)
    .replaceAll("<!--", "<! --")
    .split(/(\s+)/)
    .flatMap((word) => {
      if (!hasReference(word, closing) && !/^\/countersign/i.test(word)) return text(word);
      const start = word.search(/[^("']/);
      const end = word.search(/[)"'.,:;!?]{0,4}$/);
      return [text(word.slice(0, start)), code(word.slice(start, end)), text(word.slice(end))];
    });
}

/** Two code spans side by side would run their backticks together. */
function joinNeighbours(nodes: PhrasingContent[]): PhrasingContent[] {
  const joined: PhrasingContent[] = [];
  for (const node of nodes) {
    const last = joined.at(-1);
    if (node.type === "text" && node.value === "") continue;
    if (node.type === "text" && last?.type === "text") last.value += node.value;
    else if (node.type === "inlineCode" && last?.type === "inlineCode") last.value += node.value;
    else joined.push(node);
  }
  return joined.map((node) => (node.type === "inlineCode" ? code(node.value) : node));
}

function textOf(node: PhrasingContent): string {
  if ("value" in node) return node.value;
  if (node.type === "image") return node.alt ?? "";
  return "children" in node ? node.children.map(textOf).join("") : " ";
}

function text(value: string): PhrasingContent {
  return { type: "text", value };
}

function code(value: string): PhrasingContent {
  return { type: "inlineCode", value: spanContent(value) };
}
