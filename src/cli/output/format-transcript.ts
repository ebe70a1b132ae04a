import type { Usage } from "../../dispatch/model/usage.js";
import type { StoredEntry, TranscriptEntry } from "../../store/transcripts/stream.js";
import { printable } from "./format.js";
import type { RenderMarkdown } from "./markdown.js";

const TIME_COLUMN = " ".repeat("00:00:00 ".length);

/** Whatever an agent wrote is indented, so that it cannot pass for an entry of its own. */
export function formatEntry(entry: TranscriptEntry, markdown: RenderMarkdown = printable): string {
  if (entry.type === "omitted") {
    const events = entry.events === 1 ? "1 event" : `${entry.events.toLocaleString("en")} events`;
    return `… ${events} left out`;
  }
  const label = printable(`${entry.role}/${entry.agent}`);
  const text = `${label} ${entry.type === "text" ? `| ${markdown(entry.text)}` : printable(describe(entry))}`;
  return `${entry.at.slice(11, 19)} ${text.trimEnd().replaceAll("\n", `\n${TIME_COLUMN}${" ".repeat(label.length)} | `)}`;
}

/** JSON.stringify leaves in the controls above ASCII, and those that reorder text. */
export function inertJson(data: object): string {
  return JSON.stringify(data).replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function describe(entry: Exclude<StoredEntry, { type: "text" }>): string {
  switch (entry.type) {
    case "start":
      return `started attempt ${entry.attempt} on ${entry.at.slice(0, 10)} (UTC), run ${entry.run}`;
    case "session":
      return `session ${entry.id}`;
    case "tool":
      return `> ${entry.name} ${entry.input}`;
    case "tool-result":
      return `${entry.failed ? "!" : "<"} ${entry.text}`;
    case "usage":
      return describeUsage(entry.usage);
    case "end":
      return `ended: ${entry.ending}`;
  }
}

function describeUsage({ inputTokens, cachedTokens, outputTokens, usd }: Usage): string {
  const cost = usd === null ? "" : `, $${usd.toFixed(4)}`;
  return `tokens so far: ${inputTokens} in, ${cachedTokens} cached, ${outputTokens} out${cost}`;
}
