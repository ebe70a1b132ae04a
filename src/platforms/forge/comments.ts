import type { Issue } from "../../dispatch/model/issue.js";
import { createOnce, WRITE_TTL_MS, type WriteContext, writeKeyOf } from "./create-once.js";
import { markerFor, markerOf, STATUS_MARKER, withMarker } from "./marker.js";

/** The requests for the comments of one issue. */
export interface IssueComments extends WriteContext {
  issue: Issue;
  /** The bot's own, oldest first. Anyone can type a marker, so the author must match too. */
  listOurs(): Promise<{ id: number; body: string }[]>;
  /** Returns its id. */
  create(body: string): Promise<string>;
  /** False if the comment was deleted. */
  edit(id: string, body: string): Promise<boolean>;
  /** Succeeds if the comment is already gone. */
  delete(id: string): Promise<unknown>;
}

export function postComment(comments: IssueComments, writeId: string, body: string): Promise<void> {
  const marker = markerFor(writeId);
  return createOnce(comments, writeKeyOf(comments.issue, writeId), {
    exists: async () => idsWith(marker, await comments.listOurs()).length > 0,
    create: () => comments.create(withMarker(body, marker)),
  });
}

/** `afterwards` runs under the same lock, so that it too is never out of order. */
export function showStatus(
  comments: IssueComments,
  writeId: string,
  body: string,
  afterwards?: () => Promise<void>,
): Promise<void> {
  const { shared, signal, issue } = comments;
  const statusKey = statusKeyOf(issue);
  const writeKey = writeKeyOf(issue, writeId);
  return shared.exclusively(statusKey, signal, async () => {
    // Editing again would do no harm, unless it put an old status over a newer one.
    if ((await shared.get(writeKey)) === "done") return;
    const stored = await shared.get(statusKey);
    const commentId = await placeStatus(comments, stored, withMarker(body, STATUS_MARKER));
    // If this node stalled and lost the lock, another node's status comment takes precedence.
    if ((await shared.get(statusKey)) === stored) await shared.set(statusKey, commentId, WRITE_TTL_MS);
    await afterwards?.();
    await shared.set(writeKey, "done", WRITE_TTL_MS);
  });
}

/** Deletes duplicate comments. Of two status comments, the one that receives the updates is kept. */
export function dropCopies(comments: IssueComments, writeId: string): Promise<void> {
  const { shared, signal, issue } = comments;
  const statusKey = statusKeyOf(issue);
  return shared.exclusively(statusKey, signal, async () => {
    const ours = await comments.listOurs();
    const statuses = idsWith(STATUS_MARKER, ours);
    const stored = await shared.get(statusKey);
    const kept = statuses.find((id) => id === stored) ?? statuses[0];
    const copies = [...idsWith(markerFor(writeId), ours).slice(1), ...statuses.filter((id) => id !== kept)];
    for (const id of copies) await comments.delete(id);
  });
}

function statusKeyOf(issue: Issue): string {
  return `${issue.tracker}:status:${issue.id}`;
}

/** Edits or creates the status comment, and returns its id. */
async function placeStatus(comments: IssueComments, storedId: string | null, body: string): Promise<string> {
  if (storedId !== null && (await comments.edit(storedId, body))) return storedId;
  const [foundId] = idsWith(STATUS_MARKER, await comments.listOurs());
  if (foundId !== undefined && (await comments.edit(foundId, body))) return foundId;
  return comments.create(body);
}

function idsWith(marker: string, comments: { id: number; body: string }[]): string[] {
  return comments.filter(({ body }) => markerOf(body) === marker).map(({ id }) => String(id));
}
