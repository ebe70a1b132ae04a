import type { IssueTriage } from "../tracker.js";

const PRIORITY = "(?:priority|prio|p)";

/** Most urgent first. `high` and `low` alone could be about anything, such as effort or risk. */
const SCALE: [IssueTriage["urgency"], RegExp][] = [
  ["urgent", /^(?:urgent|critical|blocker)$/],
  ["urgent", level("0", "urgent|critical|critical urgent|blocker|highest")],
  ["high", level("1", "high|important|important soon")],
  ["low", level("[345]", "low|lowest|backlog")],
];

/** A code host's issue has no priority or estimate of its own, so its urgency is read from its labels. */
export function triageOf(labels: string[]): IssueTriage {
  const names = labels.map(wordsOf);
  const [urgency] = SCALE.find(([, pattern]) => names.some((name) => pattern.test(name))) ?? ["normal"];
  return { labels, estimate: null, urgency };
}

/** `Priority: High`, `priority/high` and `🔥 priority-high` are all `priority high`. */
function wordsOf(label: string): string {
  return (label.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** Matches the likes of `p1`, `p1 anything`, `priority p1`, `priority high` and `high priority`. */
function level(digit: string, words: string): RegExp {
  return new RegExp(`^(?:${PRIORITY} ?p?${digit}(?: .*)?|${PRIORITY} (?:${words})|(?:${words}) priority)$`);
}
