import { longestBacktickRun } from "../common/fence.js";
import { stripAnsi } from "../common/text.js";

/** Controls other than tab and line feed, and those that turn the direction of text. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\ufeff]/gu;

/** Code in these languages is drawn or applied rather than shown, and a diagram can load images. */
const ACTIVE_LANGUAGES = /^(?:mermaid|math|geojson|topojson|stl|suggestion)$/i;

/** One line of code. Pipes are escaped and put between code spans, which works inside and outside a table. */
export function codeSpan(text: string): string {
  const line = spanContent(text);
  if (line === "") return "` `";
  return line
    .split("|")
    .map((part) => part && delimit(part))
    .join("\\|");
}

/** Must start at the beginning of a line, outside any list or quote. */
export function codeBlock(text: string, language?: string): string {
  const content = blockContent(text).replace(/\n$/, "");
  const fence = "`".repeat(Math.max(3, longestBacktickRun(content) + 1));
  return `${fence}${safeLanguage(language)}\n${content}\n${fence}`;
}

export function printable(text: string): string {
  return stripAnsi(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, "");
}

/** Breaks markers and commands, which are matched in a comment's source and so would work even inside code. */
export function blockContent(text: string): string {
  return breakMarkers(printable(text)).replace(/^([^\S\n]*)(?=\/countersign)/gim, "$1\\");
}

export function spanContent(text: string): string {
  return breakMarkers(printable(text).replaceAll("\n", " "));
}

export function safeLanguage(language: string | null | undefined): string {
  return language && /^[\w+#.-]{1,32}$/.test(language) && !ACTIVE_LANGUAGES.test(language) ? language : "";
}

function breakMarkers(text: string): string {
  return text.replace(/<!--(?=\s*countersign)/gi, "<! --");
}

function delimit(code: string): string {
  const ticks = "`".repeat(longestBacktickRun(code) + 1);
  // Markdown takes one space off each end, unless there is nothing but spaces.
  const padding = /^[ `]|[ `]$/.test(code) && /[^ ]/.test(code) ? " " : "";
  return ticks + padding + code + padding + ticks;
}
