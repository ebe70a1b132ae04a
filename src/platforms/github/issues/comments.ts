import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { State } from "../../../dispatch/model/states.js";
import { WRITE_TTL_MS, writeKeyOf } from "../../forge/create-once.js";
import { markerFor, markerOf, STATUS_MARKER, withMarker } from "../../forge/marker.js";
import { addressOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { createOnce, takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { userSchema } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";
import { showStateLabel } from "./state-labels.js";

export const commentSchema = z.object({
  id: z.number(),
  body: z.string().default(""),
  user: userSchema.nullable(),
  created_at: timeSchema,
  updated_at: timeSchema.optional(),
});
type GitHubComment = z.infer<typeof commentSchema>;

export function listComments({ api }: GitHubContext, issue: Issue): Promise<GitHubComment[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}/comments";
  return api.list(issue, { route, reply: commentSchema });
}

export function postComment(
  context: GitHubContext,
  issue: Issue,
  writeId: string,
  body: string,
): Promise<void> {
  const marker = markerFor(writeId);
  return createOnce(context, writeKeyOf(issue, writeId), {
    exists: async () => (await findOurs(context, issue, marker)) !== null,
    create: () => create(context, issue, withMarker(body, marker)),
  });
}

export function showStatus(
  context: GitHubContext,
  issue: Issue,
  writeId: string,
  { body, state }: { body: string; state: State },
): Promise<void> {
  const { shared } = context;
  const statusKey = statusKeyOf(issue);
  const writeKey = writeKeyOf(issue, writeId);
  return shared.exclusively(statusKey, context.signal, async () => {
    // Editing again would do no harm, unless it put an old status over a newer one.
    if ((await shared.get(writeKey)) === "done") return;
    const stored = await shared.get(statusKey);
    const commentId = await placeStatus(context, issue, stored, withMarker(body, STATUS_MARKER));
    // If this node stalled and lost the lock, another node's status comment takes precedence.
    if ((await shared.get(statusKey)) === stored) await shared.set(statusKey, commentId, WRITE_TTL_MS);
    await showStateLabel(context, issue, state);
    await shared.set(writeKey, "done", WRITE_TTL_MS);
  });
}

/** Deletes duplicate comments. Of two status comments, the one that receives the updates is kept. */
export function dropCopies(context: GitHubContext, issue: Issue, writeId: string): Promise<void> {
  const { api, shared } = context;
  const statusKey = statusKeyOf(issue);
  return shared.exclusively(statusKey, context.signal, async () => {
    const ours = await listOurs(context, issue);
    const statuses = idsWith(STATUS_MARKER, ours);
    const stored = await shared.get(statusKey);
    const kept = statuses.find((id) => id === stored) ?? statuses[0];
    const copies = [...idsWith(markerFor(writeId), ours).slice(1), ...statuses.filter((id) => id !== kept)];
    for (const id of copies) {
      const route = "DELETE /repos/{owner}/{repo}/issues/comments/{id}";
      await nullOnStatus(
        [404],
        api.call(addressOf(issue).repo, { route, params: { id }, reply: z.unknown() }),
      );
    }
  });
}

function statusKeyOf(issue: Issue): string {
  return `github:status:${issue.id}`;
}

/** Edits or creates the status comment, and returns its id. */
async function placeStatus(
  context: GitHubContext,
  issue: Issue,
  storedId: string | null,
  body: string,
): Promise<string> {
  if (storedId !== null && (await edit(context, issue, storedId, body))) return storedId;
  const foundId = await findOurs(context, issue, STATUS_MARKER);
  if (foundId !== null && (await edit(context, issue, foundId, body))) return foundId;
  await takeWriteSlot(context);
  return create(context, issue, body);
}

async function findOurs(context: GitHubContext, issue: Issue, marker: string): Promise<string | null> {
  return idsWith(marker, await listOurs(context, issue))[0] ?? null;
}

/** Anyone can type a marker, so the author must match too. */
export async function listOurs(context: GitHubContext, issue: Issue): Promise<GitHubComment[]> {
  const us = await context.identity();
  return (await listComments(context, issue)).filter(({ user }) => user !== null && us.is(user));
}

function idsWith(marker: string, comments: GitHubComment[]): string[] {
  return comments.filter(({ body }) => markerOf(body) === marker).map(({ id }) => String(id));
}

async function create({ api }: GitHubContext, issue: Issue, body: string): Promise<string> {
  const route = "POST /repos/{owner}/{repo}/issues/{number}/comments";
  const { id } = await api.call(issue, { route, params: { body }, reply: commentSchema });
  return String(id);
}

/** False if the comment was deleted. */
async function edit({ api }: GitHubContext, issue: Issue, id: string, body: string): Promise<boolean> {
  const route = "PATCH /repos/{owner}/{repo}/issues/comments/{id}";
  const edited = api.call(addressOf(issue).repo, { route, params: { id, body }, reply: commentSchema });
  return (await nullOnStatus([404], edited)) !== null;
}
