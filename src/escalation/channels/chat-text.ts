import { escapeHtml } from "../../common/text.js";
import { CAUSE_WORDS, headingOf } from "../ping-text.js";
import type { Ping } from "./channel.js";

const NAMED_OTHERS = 5;

/** The message format of one chat service. */
export interface ChatFormat {
  /** In characters, escapes included. All but the gaps must fit in `message` together, with the mentions. */
  max: Record<"message" | "identifier" | "title" | "sentence" | "gap" | "gaps" | "url", number>;
  /** Escapes one character. */
  escape(character: string): string;
  bold(text: string): string;
  /** The URL has no space, quote, bracket or bar in it. */
  link(url: string, label: string): string;
  mention(id: string): string;
}

/** Leaves out gaps, from the last, until the message fits. */
export function chatText(
  format: ChatFormat,
  ping: Ping,
  mentions: string[],
  gapCount = Math.min(ping.gaps.length, format.max.gaps),
): string {
  const { max } = format;
  const { issue, cause, summary, gaps, next, pullRequest, others } = ping;
  const name = link(format, issue.url, line(format, issue.identifier, max.identifier));
  const named = others.slice(0, NAMED_OTHERS).join(", ") + (others.length > NAMED_OTHERS ? ", …" : "");
  const text = [
    `${format.bold(`${headingOf(ping)}:`)} ${name} ${line(format, issue.title, max.title)}`,
    line(format, summary, max.sentence),
    ...gaps.slice(0, gapCount).map((gap) => `• ${line(format, gap, max.gap)}`),
    gaps.length > gapCount && `…and ${gaps.length - gapCount} more`,
    others.length > 0 &&
      `${format.bold(`${others.length + 1} issues in all:`)} also ${line(format, named, max.title)}`,
    cause && `${format.bold("Cause:")} ${CAUSE_WORDS[cause]}`,
    next && `${format.bold("Next:")} ${line(format, next, max.sentence)}`,
    pullRequest && link(format, pullRequest, "Pull request"),
    mentions.map((id) => format.mention(id)).join(" "),
  ]
    .filter(Boolean)
    .join("\n");
  return gapCount === 0 || text.length <= max.message ? text : chatText(format, ping, mentions, gapCount - 1);
}

/** Links only to http(s) URLs, since any other target could be read as a mention. */
function link(format: ChatFormat, url: string, label: string): string {
  const target = url.replace(/["()<>|\\]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  const fits = escapeHtml(target).length <= format.max.url;
  return fits && /^https?:\/\/\S+$/.test(target) ? format.link(target, label) : label;
}

/** One line of at most `max` characters, cut inside neither an escape nor a surrogate pair. */
function line(format: ChatFormat, text: string, max: number): string {
  let kept = "";
  for (const character of text.replace(/[\s\p{Cc}]+/gu, " ").trim()) {
    const escaped = format.escape(character);
    if (kept.length + escaped.length >= max) return `${kept}…`;
    kept += escaped;
  }
  return kept;
}
