import { mentions } from "../../addressing.js";
import { onlyEdited } from "../../edits.js";
import { isOwnId } from "../api/ids.js";
import { namesOf, personOf } from "../people.js";
import { issueKey, issueOf, type Keyed, textOf } from "../webhooks/reduce.js";
import type { PayloadOf, Sender } from "../webhooks/payload.js";
import { isOpen } from "../issues/states.js";
import { type ChangedIssue, type Entry, listHistory, listIssues } from "./operations.js";
import { readPages } from "../api/paging.js";
import type { Scope } from "./context.js";

/** Linear may count an issue's earliest changes as part of its creation, and keep no history of them. */
const CREATION_MS = 180_000;

/** `entries` are the recent ones, newest first. */
type Changed = Omit<ChangedIssue, "history"> & { entries: Entry[] };

export async function readChangedIssues({ api, since, signal }: Scope): Promise<Map<string, Changed>> {
  const filter = { since: new Date(since).toISOString() };
  const issues = await readPages(
    async (after) => (await api(listIssues, { ...filter, after }, signal)).issues,
  );
  const changed = new Map<string, Changed>();
  for (const { history, ...issue } of issues) {
    const entries = await readPages(
      async (after) =>
        after === null ? history : (await api(listHistory, { id: issue.id, after }, signal)).issue.history,
      (last) => last.updatedAt < since,
    );
    changed.set(issue.id, { ...issue, entries });
  }
  return changed;
}

/** The changes to an issue that concern the bot and still stand. */
export function changesTo(scope: Scope, issue: Changed): Keyed[] {
  if (!isOpen(issue)) return closing(scope, issue);
  return isHeld(scope, issue)
    ? [...assignment(scope, issue), ...edit(scope, issue)]
    : [...unassignment(scope, issue), ...(isOwnId(issue.id) ? edit(scope, issue) : [])];
}

/** Drops a delegation that no longer stands, and keeps anyone from vouching for text that came after them. */
export async function vetted(scope: Scope, found: Keyed, issue: Changed | undefined): Promise<Keyed[]> {
  const { key, notice } = found;
  if (!issue) return [found];
  const rewritten = isRewrittenAfter(scope, issue, notice.at);
  if (notice.kind === "prompted" || notice.kind === "mentioned") {
    return [rewritten ? { key, notice: { ...notice, text: undefined } } : found];
  }
  if (notice.kind !== "delegated") return [found];

  const takenBack = issue.entries.some(
    (entry) => entry.createdAt > notice.at && entry.fromDelegate?.id === scope.bot.id,
  );
  const asked = isHeld(scope, issue) || (await mentions(notice.text.description, namesOf(scope.bot)));
  if (takenBack || !asked || !isOpen(issue)) return [];
  return [rewritten ? { key, notice: { ...notice, sender: null } } : found];
}

function closing({ since }: Scope, issue: Changed): Keyed[] {
  const entry = issue.entries.find(({ toStateId, trashed }) => toStateId === issue.state.id || trashed);
  const archivedAt = issue.archivedAt === null ? null : Date.parse(issue.archivedAt);
  const moved = entry && entry.updatedAt >= since ? entry.createdAt : undefined;
  const at =
    [archivedAt, issue.completedAt, issue.canceledAt].find((time) => time !== null && time >= since) ?? moved;
  if (at === undefined) return [];
  return [{ key: updateKey(issue, at, "stateId"), notice: { kind: "closed", issue: issueOf(issue), at } }];
}

function assignment(scope: Scope, issue: Changed): Keyed[] {
  const { bot, first, since } = scope;
  const entry = assigningEntry(scope, issue);
  if (!entry || entry.updatedAt < since || entry.createdAt < first) return [];
  const role = entry.toDelegate?.id === bot.id ? "delegateId" : "assigneeId";
  const notice = request(scope, issue, entry.createdAt, senderOf(entry));
  return [{ key: updateKey(issue, entry.createdAt, role), notice }];
}

/**
 * An assignment that the issue's history does not show, as it came in the first minutes. Anyone may have made it,
 * so it has no sender: it starts nothing, and is listed among the ignored events.
 */
export function creation(scope: Scope, issue: Changed): Keyed[] {
  const { bot, first, since } = scope;
  if (isOwnId(issue.id)) return [];
  if (issue.assignee?.id !== bot.id || !isOpen(issue) || assigningEntry(scope, issue)) return [];
  // Only a history that was read to its start shows that nobody assigned the issue later.
  const isWhole = issue.entries.every(({ updatedAt }) => updatedAt >= since);
  if (!isWhole || issue.createdAt < Math.max(first, since - CREATION_MS)) return [];
  const notice = request(scope, issue, issue.createdAt, null);
  return [{ key: `issue:${issue.id}:created-assigned`, notice }];
}

function assigningEntry({ bot }: Scope, { entries, assignee, delegate }: Changed): Entry | undefined {
  return entries.find(
    ({ toAssigneeId, toDelegate }) =>
      (toAssigneeId === bot.id && assignee?.id === bot.id) ||
      (toDelegate?.id === bot.id && delegate?.id === bot.id),
  );
}

function request(scope: Scope, issue: Changed, at: number, by: Sender): PayloadOf<"changed"> {
  return { ...change(issue, at, isRewrittenAfter(scope, issue, at) ? null : by), gained: [scope.bot.id] };
}

function unassignment({ bot, since }: Scope, issue: Changed): Keyed[] {
  const entry = issue.entries.find(
    (each) => each.fromAssigneeId === bot.id || each.fromDelegate?.id === bot.id,
  );
  if (!entry || entry.updatedAt < since) return [];
  const key = updateKey(
    issue,
    entry.createdAt,
    entry.fromAssigneeId === bot.id ? "assigneeId" : "delegateId",
  );
  return [{ key, notice: { ...change(issue, entry.createdAt, senderOf(entry)), lost: [bot.id] } }];
}

/** Only the latest edit can be reported, since only its text can be read. */
function edit(scope: Scope, issue: Changed): Keyed[] {
  const entry = issue.entries.find(isEdit);
  if (!entry || entry.updatedAt < scope.since || !isAuthorised(scope, entry)) return [];
  const key = updateKey(issue, entry.updatedAt, entry.updatedDescription ? "description" : "title");
  // Each field counts if its own last edit was by someone authorised.
  const [title = false, description = false] = [
    issue.entries.find(({ toTitle }) => toTitle !== null),
    issue.entries.find(({ updatedDescription }) => updatedDescription),
  ].map((last) => last !== undefined && isAuthorised(scope, last));
  return [
    {
      key,
      notice: {
        ...change(issue, entry.updatedAt, senderOf(entry)),
        edited: true,
        ...onlyEdited(title, description),
      },
    },
  ];
}

/** A webhook carries the text of its moment. The sweep has only today's, which an outsider may have written. */
function isRewrittenAfter(scope: Scope, { entries }: Changed, at: number): boolean {
  return entries.some((entry) => entry.updatedAt > at && isEdit(entry) && !isAuthorised(scope, entry));
}

function isEdit({ toTitle, updatedDescription }: Entry): boolean {
  return toTitle !== null || updatedDescription === true;
}

function isAuthorised({ people }: Scope, { actor, descriptionUpdatedBy }: Entry): boolean {
  return [actor, ...(descriptionUpdatedBy ?? [])].every(people.mayDirect);
}

function isHeld({ bot }: Scope, { assignee, delegate }: Changed): boolean {
  return assignee?.id === bot.id || delegate?.id === bot.id;
}

function senderOf({ actor, botActor }: Entry): Sender {
  if (actor) return personOf(actor);
  return botActor ? "integration" : null;
}

function change(issue: Changed, at: number, sender: Sender): PayloadOf<"changed"> {
  return {
    kind: "changed",
    issue: issueOf(issue),
    at,
    sender,
    gained: [],
    lost: [],
    edited: false,
    text: textOf(issue),
  };
}

/** The webhook's key, if this field alone changed and Linear dates the two alike. Otherwise just a stable one. */
function updateKey({ id }: Changed, at: number, field: string): string {
  return issueKey(id, "update", at, [field, "updatedAt"]);
}
