export interface PatchLine {
  kind: "added" | "removed" | "context" | "note";
  text: string;
  /** Its numbers before and after the change, on the sides that have it. */
  before?: number;
  after?: number;
}

export function patchLines(patch: string): PatchLine[] {
  let [before, after] = [1, 1];
  let inHunk = false;
  return patch.split("\n").map((text): PatchLine => {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [before, after, inHunk] = [Number(header[1]), Number(header[2]), true];
    // A finding quotes lines that may have no header, and so no numbers.
    if (text.startsWith("+")) return { kind: "added", text, after: inHunk ? after++ : undefined };
    if (text.startsWith("-")) return { kind: "removed", text, before: inHunk ? before++ : undefined };
    if (text.startsWith(" ") && inHunk) return { kind: "context", text, before: before++, after: after++ };
    return { kind: "note", text };
  });
}
