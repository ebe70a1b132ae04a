import type { Definition, FootnoteDefinition, Image, Link, LinkReference, Nodes, Root } from "mdast";
import { withoutInvisibles } from "./invisibles.js";
import { type Edit, nodesOf, spanOf } from "./spans.js";

/** Removes a link's title and an image's alternative text, which readers normally do not see. */
export function hiddenInLink(source: string, node: Link | LinkReference | Image): Edit[] {
  const [start, end] = spanOf(node);
  if (node.type === "image") return [[start, end, `![](${addressOf(node)})`]];
  if (isBlank(node)) return [[start, end]];
  if (node.type === "linkReference" || source[start] !== "[") return [];
  return [[endOfText(source, node), end, `](${addressOf(node)})`]];
}

/**
 * A definition is visible only through a visible reference, and only if it is the first with its label. Labels are
 * never shown, so they are replaced with numbers.
 */
export function hiddenInReferences(
  source: string,
  tree: Root,
  isHidden: (offset: number) => boolean,
): Edit[] {
  const definitions = nodesOf(tree).filter(isDefinition);
  const named = new Map(definitions.toReversed().map((node) => [`${node.type} ${node.identifier}`, node]));
  const numbers = new Map<Definition | FootnoteDefinition, number>();
  const edits: Edit[] = [];

  function follow(node: Nodes): void {
    const [start, end] = spanOf(node);
    if (isDefinition(node) || ("identifier" in node && isHidden(start))) return;
    const kind = node.type === "footnoteReference" ? "footnoteDefinition" : "definition";
    const definition = "identifier" in node && named.get(`${kind} ${node.identifier}`);
    if (definition) {
      const number = numbers.get(definition) ?? numbers.size + 1;
      numbers.set(definition, number);
      if (node.type === "linkReference") edits.push([endOfText(source, node), end, `][${number}]`]);
      else edits.push([start, end, node.type === "imageReference" ? `![][${number}]` : `[^${number}]`]);
    }
    if ("children" in node) node.children.forEach(follow);
  }
  follow(tree);
  // The map grows meanwhile, as one footnote may refer to another.
  for (const definition of numbers.keys()) if ("children" in definition) definition.children.forEach(follow);

  const rewritten = definitions.map((node): Edit => {
    const [start, end] = spanOf(node);
    const number = numbers.get(node);
    if (number === undefined) return [start, end];
    if (node.type === "definition") return [start, end, `[${number}]: ${addressOf(node)}`];
    return [start, source.indexOf("]:", start), `[^${number}`];
  });
  return [...edits, ...rewritten];
}

function isDefinition(node: Nodes): node is Definition | FootnoteDefinition {
  return node.type === "definition" || node.type === "footnoteDefinition";
}

/** A link with nothing to click on. */
function isBlank(node: Nodes): boolean {
  if (node.type === "text") return withoutInvisibles(node.value).trim() === "";
  if (node.type === "html") return !/^<img/i.test(node.value);
  return "children" in node && node.children.every(isBlank);
}

function endOfText(source: string, link: Link | LinkReference): number {
  return source.indexOf("]", spanOf(link.children.at(-1) ?? link)[1]);
}

/** An address with spaces is no working link and could hide a message, so it is dropped. */
function addressOf({ url }: Link | Image | Definition): string {
  return /\s/.test(url) ? "" : url;
}
