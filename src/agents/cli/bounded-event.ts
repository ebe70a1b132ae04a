import { shorten } from "../../common/text.js";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";

const LONGEST_TEXT = 1024 * 1024;

/** Truncates an event's text. Listeners keep the latest event, so a flood of huge ones could exhaust memory. */
export function truncateEvent(event: AgentEvent): AgentEvent {
  switch (event.type) {
    case "text":
    case "tool-result":
      return { ...event, text: cut(event.text) };
    case "tool":
      return { ...event, name: cut(event.name), input: cut(event.input) };
    default:
      return event;
  }
}

/** A copy, since in V8 a slice keeps the whole of its string alive. */
function cut(text: string): string {
  return text.length > LONGEST_TEXT ? structuredClone(shorten(text, LONGEST_TEXT)) : text;
}
