import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { TrackerWrite } from "../../../dispatch/model/tracker-write.js";
import { postComment, showStatus } from "../../forge/comments.js";
import { createOnce, writeKeyOf } from "../../forge/create-once.js";
import { withMemo } from "../../forge/marker.js";
import { addressOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { replyInThread } from "../pulls/threads.js";
import { commentsOn } from "./comments.js";
import { fetchIssue, pathOf } from "./requests.js";

const HAS_OPEN_DEPENDENCIES = 412;

export async function applyWrite(
  context: GiteaContext,
  issue: Issue,
  id: string,
  write: TrackerWrite,
): Promise<void> {
  switch (write.kind) {
    case "comment":
      return postComment(commentsOn(context, issue), id, withMemo(write.body, write.memo));
    case "status":
      return showStatus(commentsOn(context, issue), id, withMemo(write.body, write.memo));
    case "merge-status":
      return showStatus(commentsOn(context, issue), id, write.body);
    case "thread-reply":
      return replyInThread(context, issue, id, write);
    case "reaction":
      return react(context, issue, Number(write.comment));
    case "work-merged":
      return setState(context, issue, id, "closed");
    case "work-reverted":
      return setState(context, issue, id, "open");
    // Gitea has no sessions and no workflow states.
    case "refusal":
    case "work-started":
    case "work-delivered":
  }
}

/** Gitea keeps one reaction of a kind for each account, so a repeat does nothing. */
async function react({ api }: GiteaContext, issue: Issue, id: number): Promise<void> {
  const [owner, repo] = pathOf(issue);
  const request = api.call(z.unknown(), ({ repos }) =>
    repos.issuePostCommentReaction(owner, repo, id, { content: "eyes" }),
  );
  // An admin can turn this reaction off, which gives 403.
  await nullOnStatus([403, 404], request);
}

/** Recorded as done, so that a repeat does not undo what a person has done since. */
function setState(
  context: GiteaContext,
  issue: Issue,
  writeId: string,
  state: "open" | "closed",
): Promise<void> {
  const { repo, number } = addressOf(issue);
  return createOnce(context, writeKeyOf(issue, writeId), {
    async exists() {
      const found = await nullOnStatus([404], fetchIssue(context, repo, number));
      return !found || found.state === state || String(found.id) !== issue.id;
    },
    async create() {
      const request = context.api.call(z.object({}), ({ repos }) =>
        repos.issueEditIssue(...pathOf(issue), { state }),
      );
      if (!(await nullOnStatus([HAS_OPEN_DEPENDENCIES], request)))
        context.log.warn(
          { issue: issue.identifier },
          "the issue stays open, because it depends on an open one",
        );
    },
  });
}
