import type { Nodes } from "mdast";

/** A stretch of the source. */
export type SourceSpan = [start: number, end: number];

/** Without a replacement, it removes the stretch. */
export type Edit = [start: number, end: number, replacement?: string];

export function spanOf({ position }: Nodes): SourceSpan {
  return [position?.start.offset ?? 0, position?.end.offset ?? 0];
}

/** The node and all that is under it, in the order of the source. */
export function nodesOf(node: Nodes): Nodes[] {
  return "children" in node ? [node, ...node.children.flatMap(nodesOf)] : [node];
}

export function matchesIn(source: string, [start, end]: SourceSpan, pattern: RegExp): SourceSpan[] {
  return Array.from(source.slice(start, end).matchAll(pattern), ({ 0: match, index }) => [
    start + index,
    start + index + match.length,
  ]);
}

/** The edits may be in any order. One that starts inside another loses its replacement. */
export function edited(source: string, edits: Edit[]): string {
  let kept = "";
  let done = 0;
  for (const [start, end, replacement = ""] of edits.toSorted((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start >= done) kept += source.slice(done, start) + replacement;
    done = Math.max(done, end);
  }
  return kept + source.slice(done);
}

/** The result says whether an offset is in any of the spans. */
export function coverageOf(source: string, spans: Edit[]): (offset: number) => boolean {
  const covered = new Uint8Array(source.length);
  for (const [start, end] of spans) covered.fill(1, start, end);
  return (offset) => covered[offset] === 1;
}
