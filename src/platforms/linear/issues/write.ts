import type { Issue } from "../../../dispatch/model/issue.js";
import type { TrackerWrite } from "../../../dispatch/model/tracker-write.js";
import { createOnce } from "../api/create-once.js";
import { unlessMissing } from "../api/errors.js";
import { ownId } from "../api/ids.js";
import * as operations from "../api/operations.js";
import type { LinearContext } from "../context.js";
import { postActivity } from "../sessions/activities.js";
import { addLink, showInSession, showLinks, showPlan } from "../sessions/status.js";
import { withLinearFolds } from "./folds.js";
import { saveMemo } from "./memos.js";
import { stateForMerge, stateForRevert, stateForReview, stateForWork } from "./states.js";

interface WriteContext extends LinearContext {
  issue: Issue;
  /** The write's own id. */
  key: string;
}
type WriteOf<Kind extends TrackerWrite["kind"]> = Extract<TrackerWrite, { kind: Kind }>;

export async function applyWrite(context: WriteContext, write: TrackerWrite): Promise<void> {
  const { api, issue, key } = context;
  // A progress update does not change the memo enough to be worth a request.
  const memo = write.kind === "comment" || (write.kind === "status" && !write.activity) ? write.memo : null;
  if (memo) await saveMemo(context, issue, memo);
  switch (write.kind) {
    case "comment":
      await postComment(context, ownId("comment", issue.id, key), withLinearFolds(write.body));
      return;
    case "status":
      return showStatus(context, write);
    case "refusal":
      return postActivity(context, write.session, key, {
        content: { type: "error", body: write.body },
      });
    case "reaction":
      // Linear keeps one of each reaction, and a comment that was deleted needs none.
      await unlessMissing(api(operations.react, { commentId: write.comment, emoji: "eyes" }));
      return;
    case "work-merged":
      return move(context, stateForMerge(await workflowOf(context)));
    case "work-reverted":
      return move(context, stateForRevert(await workflowOf(context)));
    case "work-started":
      return move(context, stateForWork(await workflowOf(context)));
    case "work-delivered":
      return deliver(context, write);
    // Only a code host has review threads and pull requests.
    case "merge-status":
    case "thread-reply":
  }
}

function postComment({ api, issue }: WriteContext, id: string, body: string): Promise<boolean> {
  return createOnce(
    () => api(operations.createComment, { id, issueId: issue.id, body }),
    () => api(operations.readComment, { id }),
  );
}

async function showStatus(context: WriteContext, status: WriteOf<"status">): Promise<void> {
  const { session, activity, links } = status;
  if (session === null) return showInComment(context, status);
  if (!status.repeat) await showInSession(context, session, context.key, status);
  // A status comment posted before the session follows state changes, but not each progress update.
  if (!activity) await showInComment(context, status);
  if (links) await showLinks(context, session, links);
  await showPlan(context, session, status);
}

async function showInComment(context: WriteContext, status: WriteOf<"status">): Promise<void> {
  const { api, people, issue, signal } = context;
  const { session, state, memo } = status;
  const body = withLinearFolds(status.body);
  const bot = await people.bot(signal);
  // Only its author can edit a comment, so other credentials get a status comment of their own.
  const id = ownId("status", issue.id, bot.id);
  const edited = await unlessMissing(api(operations.editComment, { id, body }));
  // A delegation's own webhook often overtakes that of its session, which will show the status instead.
  const awaitsSession = bot.app && state === "dispatched" && memo?.round.trigger === "assignment";
  if (edited || session !== null || awaitsSession) return;
  const isNew = await postComment(context, id, body);
  // An earlier try that timed out has landed meanwhile.
  if (!isNew) await api(operations.editComment, { id, body });
}

async function deliver(
  context: WriteContext,
  { pullRequest, session }: WriteOf<"work-delivered">,
): Promise<void> {
  const { api, issue } = context;
  if (pullRequest === null) return move(context, stateForReview(await workflowOf(context)));
  // Linear keeps one attachment for each URL.
  const { attachmentCreate } = await api(operations.attachLink, { issueId: issue.id, ...pullRequest });
  await move(context, stateForReview(attachmentCreate.attachment.issue));
  if (session !== null) await addLink(context, session, { label: "Pull request", url: pullRequest.url });
}

async function workflowOf({ api, issue }: WriteContext): Promise<operations.IssueWorkflow> {
  return (await api(operations.readIssueWorkflow, { id: issue.id })).issue;
}

async function move({ api, issue }: WriteContext, state: { id: string } | undefined): Promise<void> {
  if (state) await api(operations.moveIssue, { id: issue.id, stateId: state.id });
}
