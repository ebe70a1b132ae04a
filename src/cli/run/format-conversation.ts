import type { LocalConversation } from "../../operator/local-issues.js";
import { printable } from "../output/format.js";

/** Every text is indented, so that none can pass for a comment of its own. */
export function formatConversation({
  open,
  description,
  labels,
  parent,
  blockedBy,
  comments,
}: LocalConversation): string {
  const facts = [
    open ? "open" : "closed",
    labels.length > 0 && `labelled ${labels.join(", ")}`,
    parent && `part of ${parent}`,
    blockedBy.length > 0 && `after ${blockedBy.join(", ")}`,
  ].filter(Boolean);
  const entries = [
    [`Conversation (${facts.join("; ")})`, description],
    ...comments.map(({ at, author, body }) => [`${at.slice(0, 19).replace("T", " ")}  ${author}`, body]),
  ];
  return printable(entries.map((entry) => entry.join("\n").trimEnd().replaceAll("\n", "\n  ")).join("\n\n"));
}
