import { shorten } from "../common/text.js";
import type { Decision } from "../dispatch/decision.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import type { Event } from "../dispatch/model/events.js";
import type { AuditRecord, Journal, Message } from "../store/dispatches/journal.js";
import type { PendingWrite } from "../store/dispatches/records.js";

const LONGEST_MESSAGE = 10_000;

interface DecisionRecord {
  before: Dispatch | null;
  event: Event;
  decision: Decision;
  writes: PendingWrite[];
  now: number;
}

/** What one decision adds to the conversation and to the audits. */
export function journalOf(record: DecisionRecord): Journal {
  const { dispatch } = record.decision;
  // Retention never visits an archived or missing dispatch again, so anything added there would stay forever.
  if (!dispatch || dispatch.archived) return { messages: [], audits: [] };
  const comments = record.writes.flatMap(({ id, write, relayed }) =>
    write.kind === "comment" && !relayed
      ? [{ author: null, command: null, text: write.body, write: id }]
      : [],
  );
  return {
    messages: [...saidByPeople(record, dispatch), ...comments].map((message) => ({
      ...message,
      at: record.now,
      text: shorten(message.text, LONGEST_MESSAGE),
    })),
    audits: auditsIn(record),
  };
}

function saidByPeople(
  { before, event, writes }: DecisionRecord,
  { replies }: Dispatch,
): Omit<Message, "at">[] {
  if (event.type === "commanded") {
    const command = event.verb === "reply" || event.verb === "unknown" ? null : event.verb;
    return [
      { author: event.by.name, command, text: event.text, write: writes.find(({ relayed }) => relayed)?.id },
    ];
  }
  const known = new Set(before?.replies.map(({ id }) => id));
  return replies
    .filter(({ id }) => !known.has(id))
    .map(({ author, body }) => ({ author, command: null, text: body }));
}

function auditsIn({ before, event, decision, now }: DecisionRecord): AuditRecord[] {
  if (!before || decision.ignored) return [];
  if (!("report" in event) || !event.report) return [];
  const attempt = event.type === "rechecked" ? null : before.attempt;
  return [{ at: now, round: before.round.number, attempt, report: event.report, diff: event.diff ?? null }];
}
