import type { Issue } from "../../dispatch/issue.js";
import type { State } from "../../dispatch/states.js";
import type { TrackerWrite } from "../tracker.js";
import type { Api } from "./api.js";
import { createOnce } from "./create-once.js";
import { unlessMissing } from "./failures.js";
import { ownId } from "./ids.js";
import {
  attachLink,
  createComment,
  editComment,
  moveIssue,
  readComment,
  readProgress,
  setSessionLinks,
} from "./operations.js";
import type { People } from "./people.js";
import { type Activity, postActivity } from "./sessions.js";
import { stateForReview, stateForWork } from "./workflow.js";

const ACTIVITY_FOR: Record<State, Activity["type"]> = {
  dispatched: "thought",
  working: "thought",
  auditing: "thought",
  rework: "thought",
  waiting: "elicitation",
  done: "response",
  cancelled: "response",
  stuck: "error",
};

interface Context {
  api: Api;
  people: People;
  issue: Issue;
  /** The write's own id. */
  key: string;
  signal: AbortSignal;
}
type WriteOf<Kind extends TrackerWrite["kind"]> = Extract<TrackerWrite, { kind: Kind }>;

export async function applyWrite(context: Context, write: TrackerWrite): Promise<void> {
  const { api, issue, key, signal } = context;
  switch (write.kind) {
    case "comment":
      await postComment(context, ownId("comment", issue.id, key), write.body);
      return;
    case "status":
      return showStatus(context, write);
    case "refusal":
      return postActivity(
        api,
        { session: write.session, key, content: { type: "error", body: write.body } },
        signal,
      );
    case "work-started":
      return move(context, stateForWork((await api(readProgress, { id: issue.id }, signal)).issue));
    case "work-delivered":
      return deliver(context, write);
  }
}

function postComment({ api, issue, signal }: Context, id: string, body: string): Promise<boolean> {
  return createOnce(
    () => api(createComment, { id, issueId: issue.id, body }, signal),
    () => api(readComment, { id }, signal),
  );
}

async function showStatus(
  context: Context,
  { state, summary, body, session }: WriteOf<"status">,
): Promise<void> {
  const { api, people, issue, key, signal } = context;
  if (session !== null) {
    await postActivity(api, { session, key, content: { type: ACTIVITY_FOR[state], body: summary } }, signal);
  }
  // Only its author can edit a comment, so other credentials get a status comment of their own.
  const id = ownId("status", issue.id, (await people.bot(signal)).id);
  const edited = await unlessMissing(api(editComment, { id, body }, signal));
  if (edited || session !== null) return;
  const isNew = await postComment(context, id, body);
  // An earlier try that timed out has landed meanwhile.
  if (!isNew) await api(editComment, { id, body }, signal);
}

async function deliver(context: Context, { pullRequest, session }: WriteOf<"work-delivered">): Promise<void> {
  const { api, issue, signal } = context;
  if (pullRequest === null) {
    return move(context, stateForReview((await api(readProgress, { id: issue.id }, signal)).issue));
  }
  // Linear keeps one attachment for each URL.
  const { attachmentCreate } = await api(attachLink, { issueId: issue.id, ...pullRequest }, signal);
  await move(context, stateForReview(attachmentCreate.attachment.issue));
  if (session === null) return;
  // Setting the whole list can be repeated. Adding a URL that is already in it cannot.
  await api(
    setSessionLinks,
    { id: session, links: [{ label: "Pull request", url: pullRequest.url }] },
    signal,
  );
}

async function move({ api, issue, signal }: Context, state: { id: string } | undefined): Promise<void> {
  if (state) await api(moveIssue, { id: issue.id, stateId: state.id }, signal);
}
