// Syntax trees as plain data, and the questions about them that have the same answer in every language.
import type { Language } from "../change/roles.js";

export type Span = [start: number, end: number];

export interface SyntaxNode {
  /** The grammar's name for the node, such as `if_statement`. A keyword or operator is named by its text. */
  type: string;
  /** The node's role in its parent, such as `condition`. */
  field: string | null;
  /** False for keywords and punctuation. */
  named: boolean;
  text: string;
  /** Offsets into the file's text. */
  start: number;
  end: number;
  /** Counted from 1. */
  line: number;
  lastLine: number;
  /** Without comments. */
  children: SyntaxNode[];
}

export interface SyntaxTree {
  language: Language | null;
  text: string;
  root: SyntaxNode;
  comments: SyntaxNode[];
  /** Where the parser skipped text or assumed a missing token. */
  errors: SyntaxNode[];
  /** False if the tree may misrepresent the file, which must then be reported as unread. */
  reliable: boolean;
}

/** A leaf of a tree. A whole string is one token, and its text has no quotes. */
export interface Token {
  kind: "word" | "string" | "number" | "symbol";
  text: string;
  line: number;
}

const STRING = /^(?:(?:template_)?string|regex|(?:\w+_)?string_literal|(?:char|character|rune)_literal)$/;
const NUMBER = /^(?:number|integer|float|\w*(?:int|integer|float|point|imaginary)_literal)$/;
const MEMBER =
  /^(?:(?:member|selector|field)_expression|attribute|field_access|scoped_(?:type_)?identifier)$/;
const WRAPPER = /^(?:parenthesized|non_null|await|as|satisfies)_expression$/;

export function isString({ type, named }: SyntaxNode): boolean {
  return named && STRING.test(type);
}

export function isNumber({ type, named }: SyntaxNode): boolean {
  return named && NUMBER.test(type);
}

/** A string's text without its prefix and quotes. */
export function stringValue({ text }: SyntaxNode): string {
  const [opening, hashes = "", quote = ""] = /^[a-z]*(#*)("""|'''|["'`])/i.exec(text) ?? [];
  if (!opening) return text;
  return text.slice(opening.length, -(hashes + quote).length).replace(/\\(["'`])/g, "$1");
}

/** The lines that syntax errors touch. */
export function errorLines(errors: SyntaxNode[]): Set<number> {
  const lines = new Set<number>();
  for (const error of errors) for (let line = error.line; line <= error.lastLine; line += 1) lines.add(line);
  return lines;
}

export function field(node: SyntaxNode | undefined, name: string): SyntaxNode | undefined {
  return node?.children.find((child) => child.field === name);
}

export function namedChildren(node: SyntaxNode | undefined): SyntaxNode[] {
  return node?.children.filter(({ named }) => named) ?? [];
}

/** These nodes and all below them, in source order. A node that fails `enters` is listed without its children. */
export function descendants(
  nodes: SyntaxNode[],
  enters: (node: SyntaxNode) => boolean = () => true,
): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  const visit = (node: SyntaxNode): void => {
    found.push(node);
    if (enters(node)) node.children.forEach(visit);
  };
  nodes.forEach(visit);
  return found;
}

/** A copy of these nodes without the subtrees that `drops` selects. */
export function prune(nodes: SyntaxNode[], drops: (node: SyntaxNode) => boolean): SyntaxNode[] {
  return nodes.flatMap((node) => {
    if (drops(node)) return [];
    if (node.children.length === 0 || isString(node)) return node;
    const children = prune(node.children, drops);
    return children.length === 0 ? [] : { ...node, children };
  });
}

/** The leaves of these nodes, without closing brackets. */
export function tokensOf(nodes: SyntaxNode[]): Token[] {
  return descendants(nodes, (node) => !isString(node)).flatMap((node): Token | [] => {
    const { line } = node;
    if (isString(node)) return { kind: "string", text: stringValue(node), line };
    const text = node.children.length > 0 ? "" : node.text.trim().replace(/\s+/g, " ");
    if (/^[)\]}]?$/.test(text)) return [];
    return { kind: isNumber(node) ? "number" : /^[\p{L}_$]/u.test(text) ? "word" : "symbol", text, line };
  });
}

/** The expression inside parentheses, `await` and type assertions. */
export function unwrapped(node: SyntaxNode | undefined): SyntaxNode | undefined {
  return node && WRAPPER.test(node.type) ? unwrapped(namedChildren(node)[0]) : node;
}

export function isCall({ type }: SyntaxNode): boolean {
  return type === "call_expression" || type === "call" || type === "method_invocation";
}

export function argumentsOf(call: SyntaxNode | undefined): SyntaxNode[] {
  return namedChildren(field(call, "arguments"));
}

/** The parts of a dotted name, or of the name that a call calls. Any other expression is one empty part. */
export function pathOf(expression: SyntaxNode | undefined): string[] {
  const node = unwrapped(expression);
  if (!node) return [];
  if (node.type === "method_invocation") return [field(node, "object"), field(node, "name")].flatMap(pathOf);
  if (isCall(node)) return pathOf(field(node, "function"));
  if (!MEMBER.test(node.type)) return [node.children.length === 0 ? node.text : ""];
  const parts = namedChildren(node);
  return [...pathOf(parts[0]), parts.at(-1)?.text ?? ""];
}
