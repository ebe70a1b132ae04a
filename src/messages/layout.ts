import { shorten, shortenStart } from "../common/text.js";
import type { Target } from "../dispatch/dispatch.js";
import { codeBlock, codeSpan, safeInline, safeMarkdown } from "./safe-text.js";

const LEAST_ROOM = 40;

/** Renders text that we did not write: made safe, and shortened to the room there is. */
export class Room {
  constructor(private readonly size: number) {}

  quote(text: string): string {
    return safeMarkdown(shorten(text, this.size)).replace(/^/gm, "> ");
  }

  inline(text: string, most = 2000): string {
    return safeInline(shorten(text, Math.min(most, this.size)));
  }

  output(text: string): string {
    return codeBlock(shortenStart(text.trimEnd(), Math.min(4000, this.size)));
  }

  /** The lines of a list or a table, and how many were left out. */
  rows<Item>(items: readonly Item[], render: (item: Item) => string): string {
    const shown = items.slice(0, Math.max(3, Math.floor(this.size / 50)));
    const rest = items.length - shown.length;
    return shown.map(render).join("\n") + (rest > 0 ? `\n\n…and ${rest} more.` : "");
  }

  list(items: readonly string[]): string {
    return this.rows(items, (item) => `- ${this.inline(item)}`);
  }
}

/** Shrinks the quoted parts until the whole fits, so that headings, verdicts and instructions always survive. */
export function fitted(limit: number, render: (room: Room) => string): string {
  for (let size = limit; size >= LEAST_ROOM; size = Math.floor(size * 0.7)) {
    const text = render(new Room(size));
    if (text.length <= limit) return text;
  }
  return shorten(render(new Room(LEAST_ROOM)), limit);
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function commitLink(target: Pick<Target, "webUrl"> | null, commit: string): string {
  const short = codeSpan(commit.slice(0, 10));
  return target?.webUrl ? `[${short}](${target.webUrl}/commit/${commit})` : short;
}
