import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { TrackerWrite } from "../../../dispatch/model/tracker-write.js";
import { takeWriteSlot, WRITE_TTL_MS } from "../api/create-once.js";
import { nullOnStatus } from "../api/errors.js";
import type { GitHubContext } from "../context.js";
import { addressOf } from "../names.js";
import { postComment, showStatus } from "./comments.js";
import { withMemo } from "./marker.js";

const GONE = [404, 410];

export async function applyWrite(
  context: GitHubContext,
  issue: Issue,
  id: string,
  write: TrackerWrite,
  signal: AbortSignal,
): Promise<void> {
  switch (write.kind) {
    case "comment":
      return postComment(context, issue, id, withMemo(write.body, write.memo), signal);
    case "status":
      return showStatus(context, issue, id, { ...write, body: withMemo(write.body, write.memo) }, signal);
    case "reaction":
      return react(context, issue, write.comment, signal);
    case "work-merged":
      return closeAsCompleted(context, issue, id, signal);
    // GitHub has no sessions and no workflow states.
    case "refusal":
    case "work-started":
    case "work-delivered":
  }
}

/** GitHub keeps one reaction of a kind for each account, so a repeat does nothing. */
async function react(context: GitHubContext, issue: Issue, id: string, signal: AbortSignal): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/issues/comments/{id}/reactions";
  const request = { route, params: { id, content: "eyes" }, reply: z.unknown() };
  await takeWriteSlot(context);
  await nullOnStatus(GONE, context.api.call(addressOf(issue).repo, request, signal));
}

/** GitHub closes the issue by itself only for a merge into the default branch. */
async function closeAsCompleted(
  { api, shared }: GitHubContext,
  issue: Issue,
  writeId: string,
  signal: AbortSignal,
): Promise<void> {
  const key = `github:write:${issue.id}:${writeId}`;
  if ((await shared.get(key)) === "done") return;
  const { repo, number } = addressOf(issue);
  const path = "/repos/{owner}/{repo}/issues/{number}";
  const reply = z.object({ id: z.number(), state: z.string() });
  const found = await nullOnStatus(
    GONE,
    api.call(repo, { route: `GET ${path}`, params: { number }, reply }, signal),
  );
  if (found?.state === "open" && String(found.id) === issue.id) {
    const params = { number, state: "closed", state_reason: "completed" };
    await api.call(repo, { route: `PATCH ${path}`, params, reply }, signal);
  }
  await shared.set(key, "done", WRITE_TTL_MS);
}
