import { createHash } from "node:crypto";
import type { Memo } from "../../dispatch/model/memo.js";
import { decodeMemo, encodeMemo, LONGEST_MEMO_TEXT } from "../memo-text.js";

// A marker is a hidden last line that tells our comments and issues from people's, and from each other.

const MARKER = /^<!-- countersign:[a-z0-9]+ -->$/;
const MEMO_LINE = /^<!-- countersign-memo:(\S+) -->$/;
const SEPARATOR = "\n\n";
/** GitHub's limit. Gitea has none of its own. */
const LONGEST_COMMENT = 65_536;

export const STATUS_MARKER = "<!-- countersign:status -->";
export const COMMENT_LIMIT =
  LONGEST_COMMENT - withMarker(memoLine(""), markerFor("any id")).length - LONGEST_MEMO_TEXT;

/** Hashed, so that it has one length and no id can end the HTML comment early. */
export function markerFor(writeId: string): string {
  return `<!-- countersign:${createHash("sha256").update(writeId).digest("hex").slice(0, 32)} -->`;
}

export function withMarker(body: string, marker: string): string {
  return body + SEPARATOR + marker;
}

/** A memo is a hidden line of its own, just before the marker. */
export function withMemo(body: string, memo: Memo | undefined): string {
  return memo ? body + memoLine(encodeMemo(memo)) : body;
}

export function memoIn(body: string): Memo | null {
  const text = markerOf(body) === null ? undefined : MEMO_LINE.exec(lastLineOf(withoutMarker(body)))?.[1];
  return text === undefined ? null : decodeMemo(text);
}

export function withoutMarker(body: string): string {
  const marker = markerOf(body);
  return marker === null ? body : body.slice(0, body.lastIndexOf(marker)).trimEnd();
}

/** Only the last line counts, so a person's comment that quotes one of ours is not mistaken for ours. */
export function markerOf(body: string): string | null {
  const lastLine = lastLineOf(body);
  return MARKER.test(lastLine) ? lastLine : null;
}

function lastLineOf(body: string): string {
  const text = body.trimEnd();
  return text.slice(text.lastIndexOf("\n") + 1);
}

function memoLine(text: string): string {
  return `${SEPARATOR}<!-- countersign-memo:${text} -->`;
}
