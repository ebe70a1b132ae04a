import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { TrackerWrite } from "../../../dispatch/model/tracker-write.js";
import { postComment, showStatus } from "../../forge/comments.js";
import { WRITE_TTL_MS, writeKeyOf } from "../../forge/create-once.js";
import { withMemo } from "../../forge/marker.js";
import { addressOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { replyInThread } from "../pulls/reviews.js";
import { commentsOn } from "./comments.js";
import { showStateLabel } from "./state-labels.js";

const GONE = [404, 410];

export async function applyWrite(
  context: GitHubContext,
  issue: Issue,
  id: string,
  write: TrackerWrite,
): Promise<void> {
  switch (write.kind) {
    case "comment":
      return postComment(commentsOn(context, issue), id, withMemo(write.body, write.memo));
    case "status":
      return showStatus(commentsOn(context, issue), id, withMemo(write.body, write.memo), () =>
        showStateLabel(context, issue, write.state),
      );
    case "merge-status":
      return showStatus(commentsOn(context, issue), id, write.body);
    case "thread-reply":
      return replyInThread(context, issue, id, write);
    case "reaction":
      return react(context, issue, write.comment);
    case "work-merged":
      return setState(context, issue, id, "closed");
    case "work-reverted":
      return setState(context, issue, id, "open");
    // GitHub has no sessions and no workflow states.
    case "refusal":
    case "work-started":
    case "work-delivered":
  }
}

/** GitHub keeps one reaction of a kind for each account, so a repeat does nothing. */
async function react(context: GitHubContext, issue: Issue, id: string): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/issues/comments/{id}/reactions";
  const request = { route, params: { id, content: "eyes" }, reply: z.unknown() };
  await takeWriteSlot(context);
  await nullOnStatus(GONE, context.api.call(addressOf(issue).repo, request));
}

/** GitHub closes the issue by itself only for a merge into the default branch. */
async function setState(
  { api, shared }: GitHubContext,
  issue: Issue,
  writeId: string,
  state: "open" | "closed",
): Promise<void> {
  const key = writeKeyOf(issue, writeId);
  if ((await shared.get(key)) === "done") return;
  const path = "/repos/{owner}/{repo}/issues/{number}";
  const reply = z.object({ id: z.number(), state: z.string() });
  const found = await nullOnStatus(GONE, api.call(issue, { route: `GET ${path}`, reply }));
  if (found && found.state !== state && String(found.id) === issue.id) {
    const params = { state, state_reason: state === "closed" ? "completed" : "reopened" };
    await api.call(issue, { route: `PATCH ${path}`, params, reply });
  }
  await shared.set(key, "done", WRITE_TTL_MS);
}
