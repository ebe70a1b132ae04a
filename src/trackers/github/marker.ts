import { createHash } from "node:crypto";

// A marker is a hidden last line that tells our comments and issues from people's, and from each other.

const MARKER = /^<!-- countersign:[a-z0-9]+ -->$/;
const SEPARATOR = "\n\n";
const GITHUB_COMMENT_LIMIT = 65_536;

export const STATUS_MARKER = "<!-- countersign:status -->";
export const COMMENT_LIMIT = GITHUB_COMMENT_LIMIT - withMarker("", markerFor("any id")).length;

/** Hashed, so that it has one length and no id can end the HTML comment early. */
export function markerFor(writeId: string): string {
  return `<!-- countersign:${createHash("sha256").update(writeId).digest("hex").slice(0, 32)} -->`;
}

export function withMarker(body: string, marker: string): string {
  return body + SEPARATOR + marker;
}

export function withoutMarker(body: string): string {
  const marker = markerOf(body);
  return marker === null ? body : body.slice(0, body.lastIndexOf(marker)).trimEnd();
}

/** Only the very last line counts, so a person who quotes one of our comments is still heard. */
export function markerOf(body: string): string | null {
  const text = body.trimEnd();
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  return MARKER.test(lastLine) ? lastLine : null;
}
