import { mentions } from "../../addressing.js";
import { onlyEdited } from "../../edits.js";
import { isOwnId } from "../api/ids.js";
import { readPages } from "../api/paging.js";
import type { SweepContext } from "../context.js";
import { isOpen } from "../issues/states.js";
import { namesOf, personOf } from "../people.js";
import type { PayloadOf, Sender } from "../webhooks/payload.js";
import { issueKey, issueOf, type KeyedPayload, textOf } from "../webhooks/reduce.js";
import { type ChangedIssue, type IssueHistoryEntry, listHistory, listIssues } from "./operations.js";

/** Linear may count an issue's earliest changes as part of its creation, and keep no history of them. */
const CREATION_MS = 180_000;

/** `entries` are the recent ones, newest first. */
type SweptIssue = Omit<ChangedIssue, "history"> & { entries: IssueHistoryEntry[] };

export async function readChangedIssues({ api, since }: SweepContext): Promise<Map<string, SweptIssue>> {
  const filter = { since: new Date(since).toISOString() };
  const issues = await readPages(async (after) => (await api(listIssues, { ...filter, after })).issues);
  const changed = new Map<string, SweptIssue>();
  for (const { history, ...issue } of issues) {
    const entries = await readPages(
      async (after) =>
        after === null ? history : (await api(listHistory, { id: issue.id, after })).issue.history,
      (last) => last.updatedAt < since,
    );
    changed.set(issue.id, { ...issue, entries });
  }
  return changed;
}

/** The changes to an issue that concern the bot and are still in effect. */
export function changesTo(sweep: SweepContext, issue: SweptIssue): KeyedPayload[] {
  if (!isOpen(issue)) return closing(sweep, issue);
  return isAssignedToBot(sweep, issue)
    ? [...assignment(sweep, issue), ...edit(sweep, issue)]
    : [...unassignment(sweep, issue), ...(isOwnId(issue.id) ? edit(sweep, issue) : [])];
}

/** Drops a delegation that was undone. If an outsider edited the issue later, strips the text or the sender. */
export async function checkAgainstHistory(
  sweep: SweepContext,
  found: KeyedPayload,
  issue: SweptIssue | undefined,
): Promise<KeyedPayload[]> {
  const { key, payload } = found;
  if (!issue) return [found];
  const rewritten = isRewrittenAfter(sweep, issue, payload.at);
  if (payload.kind === "prompted" || payload.kind === "mentioned") {
    return [rewritten ? { key, payload: { ...payload, text: undefined } } : found];
  }
  if (payload.kind !== "delegated") return [found];

  const takenBack = issue.entries.some(
    (entry) => entry.createdAt > payload.at && entry.fromDelegate?.id === sweep.bot.id,
  );
  const asked =
    isAssignedToBot(sweep, issue) || (await mentions(payload.text.description, namesOf(sweep.bot)));
  if (takenBack || !asked || !isOpen(issue)) return [];
  return [rewritten ? { key, payload: { ...payload, sender: null } } : found];
}

function closing({ since }: SweepContext, issue: SweptIssue): KeyedPayload[] {
  const entry = issue.entries.find(({ toStateId, trashed }) => toStateId === issue.state.id || trashed);
  const archivedAt = issue.archivedAt === null ? null : Date.parse(issue.archivedAt);
  const moved = entry && entry.updatedAt >= since ? entry.createdAt : undefined;
  const at =
    [archivedAt, issue.completedAt, issue.canceledAt].find((time) => time !== null && time >= since) ?? moved;
  if (at === undefined) return [];
  return [{ key: updateKey(issue, at, "stateId"), payload: { kind: "closed", issue: issueOf(issue), at } }];
}

function assignment(sweep: SweepContext, issue: SweptIssue): KeyedPayload[] {
  const { bot, first, since } = sweep;
  const entry = assigningEntry(sweep, issue);
  if (!entry || entry.updatedAt < since || entry.createdAt < first) return [];
  const role = entry.toDelegate?.id === bot.id ? "delegateId" : "assigneeId";
  const payload = request(sweep, issue, entry.createdAt, senderOf(entry));
  return [{ key: updateKey(issue, entry.createdAt, role), payload }];
}

/**
 * An assignment that the issue's history does not show, as it came in the first minutes. Anyone may have made it,
 * so it has no sender: it starts nothing, and is listed among the ignored events.
 */
export function creation(sweep: SweepContext, issue: SweptIssue): KeyedPayload[] {
  const { bot, first, since } = sweep;
  if (isOwnId(issue.id)) return [];
  if (issue.assignee?.id !== bot.id || !isOpen(issue) || assigningEntry(sweep, issue)) return [];
  // Only a history that was read to its start shows that nobody assigned the issue later.
  const isWhole = issue.entries.every(({ updatedAt }) => updatedAt >= since);
  if (!isWhole || issue.createdAt < Math.max(first, since - CREATION_MS)) return [];
  const payload = request(sweep, issue, issue.createdAt, null);
  return [{ key: `issue:${issue.id}:created-assigned`, payload }];
}

function assigningEntry(
  { bot }: SweepContext,
  { entries, assignee, delegate }: SweptIssue,
): IssueHistoryEntry | undefined {
  return entries.find(
    ({ toAssigneeId, toDelegate }) =>
      (toAssigneeId === bot.id && assignee?.id === bot.id) ||
      (toDelegate?.id === bot.id && delegate?.id === bot.id),
  );
}

function request(sweep: SweepContext, issue: SweptIssue, at: number, by: Sender): PayloadOf<"changed"> {
  return { ...change(issue, at, isRewrittenAfter(sweep, issue, at) ? null : by), gained: [sweep.bot.id] };
}

function unassignment({ bot, since }: SweepContext, issue: SweptIssue): KeyedPayload[] {
  const entry = issue.entries.find(
    (each) => each.fromAssigneeId === bot.id || each.fromDelegate?.id === bot.id,
  );
  if (!entry || entry.updatedAt < since) return [];
  const role = entry.fromAssigneeId === bot.id ? "assigneeId" : "delegateId";
  const key = updateKey(issue, entry.createdAt, role);
  return [{ key, payload: { ...change(issue, entry.createdAt, senderOf(entry)), lost: [bot.id] } }];
}

/** Only the latest edit can be reported, since only its text can be read. */
function edit(sweep: SweepContext, issue: SweptIssue): KeyedPayload[] {
  const entry = issue.entries.find(isEdit);
  if (!entry || entry.updatedAt < sweep.since || !isAuthorised(sweep, entry)) return [];
  const key = updateKey(issue, entry.updatedAt, entry.updatedDescription ? "description" : "title");
  // Each field counts if its own last edit was by someone authorised.
  const [title = false, description = false] = [
    issue.entries.find(({ toTitle }) => toTitle !== null),
    issue.entries.find(({ updatedDescription }) => updatedDescription),
  ].map((last) => last !== undefined && isAuthorised(sweep, last));
  const payload = { ...change(issue, entry.updatedAt, senderOf(entry)), edited: true };
  return [{ key, payload: { ...payload, ...onlyEdited(title, description) } }];
}

/** A webhook has the text as of its event. The sweep has only the current text, which may be an outsider's. */
function isRewrittenAfter(sweep: SweepContext, { entries }: SweptIssue, at: number): boolean {
  return entries.some((entry) => entry.updatedAt > at && isEdit(entry) && !isAuthorised(sweep, entry));
}

function isEdit({ toTitle, updatedDescription }: IssueHistoryEntry): boolean {
  return toTitle !== null || updatedDescription === true;
}

function isAuthorised({ people }: SweepContext, { actor, descriptionUpdatedBy }: IssueHistoryEntry): boolean {
  return [actor, ...(descriptionUpdatedBy ?? [])].every(people.mayDirect);
}

function isAssignedToBot({ bot }: SweepContext, { assignee, delegate }: SweptIssue): boolean {
  return assignee?.id === bot.id || delegate?.id === bot.id;
}

function senderOf({ actor, botActor }: IssueHistoryEntry): Sender {
  if (actor) return personOf(actor);
  return botActor ? "integration" : null;
}

function change(issue: SweptIssue, at: number, sender: Sender): PayloadOf<"changed"> {
  const text = textOf(issue);
  return { kind: "changed", issue: issueOf(issue), at, sender, gained: [], lost: [], edited: false, text };
}

/** The webhook's key, if this field alone changed and Linear dates the two alike. Otherwise just a stable one. */
function updateKey({ id }: SweptIssue, at: number, field: string): string {
  return issueKey(id, "update", at, [field, "updatedAt"]);
}
