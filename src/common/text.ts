const CUT = "…";

// Node's stripVTControlCharacters leaves half of a window title or of a colon-separated colour behind.
// oxlint-disable-next-line no-control-regex
const ANSI_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;

/** Keeps the start. The result, with its mark, is at most `max` UTF-16 units long. */
export function shorten(text: string, max: number): string {
  if (text.length <= max) return text;
  if (max < CUT.length) return "";
  const end = max - CUT.length;
  return text.slice(0, splitsPair(text, end) ? end - 1 : end) + CUT;
}

/** Keeps the end. The result, with its mark, is at most `max` UTF-16 units long. */
export function shortenStart(text: string, max: number): string {
  if (text.length <= max) return text;
  if (max < CUT.length) return "";
  const start = text.length - (max - CUT.length);
  return CUT + text.slice(splitsPair(text, start) ? start + 1 : start);
}

export function stripAnsi(text: string): string {
  return text.replace(ANSI_SEQUENCE, "");
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

export function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
