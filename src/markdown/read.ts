// Reads Markdown that people wrote. Text that needs parsing is parsed on a thread.
import { withoutInvisibles } from "./invisibles.js";
import { parseOnThread } from "./threads.js";

/** Whatever can hide text starts with one of these. A checkbox cannot. */
const MAY_HIDE = /<|\[(?![ xX]\] )|(?<![`~])[`~]{3}(?![`~]*[ \t]*$)|\||&#|\\[hv]?phantom/m;
/** The lines that a text opens with, up to the first character that could make them code or a quotation. */
const PLAIN_OPENING = /^[\r\n]*(?:[\p{L}@][^\r\n<`[$|]*(?:\r?\n)?){0,20}/u;
const UNTICKED_LINE = /^[ \t]*(?:[-+*]|\d+[.)]) \[ \] +(\S.*)$/gm;
const LEFT_OUT =
  "\n\n(The rest of this text is left out: its Markdown is too intricate to tell what a reader sees.)";

export interface BestEffort<Value> {
  value: Value;
  /** False if the text was beyond the limits of the parse, so that the value is only the best that could be had. */
  exact: boolean;
}

/** Only what a reader sees. A text that cannot be parsed is cut where hidden content could begin. */
export async function visibleMarkdown(markdown: string): Promise<BestEffort<string>> {
  const source = withoutByteOrderMark(markdown);
  const doubtful = source.search(MAY_HIDE);
  const visible = doubtful === -1 ? source : await parseOnThread("visibleIn", source);
  // Invisible characters go last: one of them can decide whether a comment is in code.
  return {
    value: withoutInvisibles(visible ?? source.slice(0, doubtful) + LEFT_OUT),
    exact: visible !== null,
  };
}

/** Whether the text has these words outside code and quotations. If it cannot be parsed, only its opening counts. */
export async function says(markdown: string, words: RegExp): Promise<boolean> {
  const source = withoutByteOrderMark(markdown);
  if (!words.test(source)) return false;
  if (words.test(PLAIN_OPENING.exec(source)?.[0] ?? "")) return true;
  return words.test((await parseOnThread("spokenIn", source)) ?? "");
}

/** The unticked items of the task lists, in order. One in code or in a comment is no item. */
export async function untickedItems(markdown: string): Promise<BestEffort<string[]>> {
  const items = markdown.includes("[ ]") ? await parseOnThread("untickedItemsIn", markdown) : [];
  const value = items ?? Array.from(markdown.matchAll(UNTICKED_LINE), ([, text = ""]) => text.trim());
  return { value, exact: items !== null };
}

/** The parser's offsets do not count a byte order mark. */
function withoutByteOrderMark(markdown: string): string {
  return markdown.replace(/^\ufeff+/, "");
}
