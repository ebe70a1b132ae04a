import { descendants, errorLines, isString, type Span, type SyntaxNode, type SyntaxTree } from "./tree.js";

/** A file's text with parts replaced by spaces, so that offsets and line numbers stay the same. */
export interface MaskedText {
  /** Comments are blanked. */
  uncommented: string;
  /** Comments, JSX text and the insides of strings are blanked. Code inside a template string is kept. */
  code: string;
}

const INTERPOLATION = /^(?:template_substitution|interpolation)$/;

export function mask({ text, root, comments, errors }: SyntaxTree): MaskedText {
  const uncommented = blankSpans(
    text,
    comments.map(({ start, end }) => [start, end]),
  );
  // On a line with a syntax error, what looks like a string may be code.
  const doubtful = errorLines(errors);
  const nodes = descendants([root]).filter(({ line }) => !doubtful.has(line));
  return { uncommented, code: blankSpans(uncommented, nodes.flatMap(literalText)) };
}

function literalText(node: SyntaxNode): Span[] {
  if (node.type === "jsx_text") return [[node.start, node.end]];
  if (!isString(node)) return [];
  const holes = node.children.filter(({ type }) => INTERPOLATION.test(type));
  const afterQuote = node.start + node.text.search(/["'`/]/) + 1;
  const starts = [afterQuote, ...holes.map(({ end }) => end)];
  return starts.map((start, index) => [start, holes[index]?.start ?? node.end - 1]);
}

export function blankSpans(text: string, spans: Span[]): string {
  let result = "";
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    result += text.slice(result.length, start);
    result += blank(text.slice(result.length, end));
  }
  return result + text.slice(result.length);
}

export function blank(text: string): string {
  return text.replace(/[^\n]+/g, (run) => " ".repeat(run.length));
}
