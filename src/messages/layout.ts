import { shorten, shortenStart } from "../common/text.js";
import type { Dispatch, Target } from "../dispatch/model/dispatch.js";
import { codeBlock, codeSpan, safeInline, safeMarkdown } from "./safe-text.js";

const LEAST_ROOM = 40;
const LEAST_ROWS = 3;
/** Each row is parsed to make it safe. */
const MOST_ROWS = 100;

/** Renders untrusted text: sanitised, and shortened to `size`. */
export class Room {
  constructor(private readonly size: number) {}

  /** Only shortens. */
  fit(text: string): string {
    return shorten(text, this.size);
  }

  markdown(text: string): string {
    return safeMarkdown(this.fit(text));
  }

  quote(text: string): string {
    return this.markdown(text).replace(/^/gm, "> ");
  }

  inline(text: string, most = 2000): string {
    return safeInline(shorten(text, Math.min(most, this.size)));
  }

  output(text: string): string {
    return codeBlock(shortenStart(text.trimEnd(), Math.min(4000, this.size)));
  }

  file(text: string): string {
    return codeBlock(shorten(text.trimEnd(), this.size));
  }

  diff(text: string): string {
    const shown = shorten(text, this.size);
    return paragraphs(
      codeBlock(shown, "diff"),
      shown !== text && "This is cut short. Read the rest in the commit.",
    );
  }

  /** The lines of a list or a table, and how many were left out. */
  rows<Item>(items: readonly Item[], render: (item: Item) => string, most = MOST_ROWS): string {
    const shown: string[] = [];
    let used = 0;
    for (const item of items.slice(0, most)) {
      if (used >= this.size && shown.length >= LEAST_ROWS) break;
      const row = render(item);
      shown.push(row);
      used += row.length;
    }
    const rest = items.length - shown.length;
    return shown.join("\n") + (rest > 0 ? `\n\n…and ${rest} more.` : "");
  }

  list(items: readonly string[]): string {
    return this.rows(items, (item) => `- ${this.inline(item)}`);
  }
}

/** Shrinks the quoted parts until the whole fits, so that headings, verdicts and instructions always survive. */
export function renderWithin(limit: number, render: (room: Room) => string): string {
  let size = limit;
  while (size >= LEAST_ROOM) {
    const text = render(new Room(size));
    if (text.length <= limit) return text;
    size = Math.floor(size * 0.8 * (limit / text.length));
  }
  return shorten(render(new Room(LEAST_ROOM)), limit);
}

export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Mentions whoever dispatched. An operator or a schedule has no account to mention. */
export function toDispatcher({ by }: Dispatch["round"], sentence: string): string {
  return by.mention ? `${by.mention}, ${sentence}` : sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

/** Never put one fold inside another: on some trackers, the end of the inner one would close both. */
export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function commitLink(target: Pick<Target, "webUrl"> | null, commit: string): string {
  const short = codeSpan(commit.slice(0, 10));
  return target?.webUrl ? `[${short}](${target.webUrl}/commit/${commit})` : short;
}

export function fileUrl(
  webUrl: string,
  commit: string,
  path: string,
  lines: { from: number; to: number } | null,
): string {
  const anchor = lines ? `#L${lines.from}${lines.to > lines.from ? `-L${lines.to}` : ""}` : "";
  return `${webUrl}/blob/${commit}/${path.split("/").map(encodeSegment).join("/")}${anchor}`;
}

/** Encodes more than `encodeURIComponent` does, since a bracket would end the link. */
function encodeSegment(segment: string): string {
  return segment.replace(/[^\w.-]+/g, (run) => Buffer.from(run).toString("hex").replace(/../g, "%$&"));
}

/** Such as "attempt 2 of 3", and the round once there has been more than one. */
export function attemptOf({
  attempt,
  round,
  pullAudit,
}: Pick<Dispatch, "attempt" | "round" | "pullAudit">): string {
  if (pullAudit) return `commit ${pullAudit.head.slice(0, 10)}`;
  return `attempt ${attempt} of ${round.maxAttempts}${round.number > 1 ? `, round ${round.number}` : ""}`;
}
