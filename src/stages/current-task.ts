import { assignmentOf, type Dispatch } from "../dispatch/model/dispatch.js";
import type { TaskChanged } from "../dispatch/model/events.js";
import {
  addedComments,
  changeOf,
  onIssue,
  textDigestOf,
  withChangedComments,
} from "../dispatch/model/task-changes.js";
import { StageError } from "../dispatch/stage-error.js";
import type { IssueFacts } from "../platforms/tracker.js";
import type { StageDeps } from "./deps.js";

/** Reads the current issue. Webhooks are not enough: none is sent for an edited comment, and any may be lost. */
export async function readIssue(
  { platforms }: StageDeps,
  { issue, trustedText, textDigest }: Dispatch,
  signal: AbortSignal,
): Promise<IssueFacts> {
  const tracker = platforms.tracker(issue.tracker);
  let facts = await tracker.read(issue, trustedText, signal);
  if (!trustedText && textDigest !== null && textDigestOf(facts.task) !== textDigest) {
    // Passing text that cannot match makes the tracker check whether an outsider may have edited the issue.
    facts = await tracker.read(issue, { title: issue.title, description: textDigest }, signal);
    const detail =
      "The issue's text has changed since the bot was asked, and no authorised person is known to have changed it.";
    if (facts.rewritten)
      throw new StageError({ fault: "task_rewritten", detail, output: "" }, { permanent: true });
  }
  return { ...facts, task: { ...facts.task, remarks: facts.task.remarks.map(onIssue) } };
}

/** Null if the task has not changed since the work was done. */
export function taskChangeIn(facts: IssueFacts, dispatch: Dispatch): TaskChanged | null {
  const change = changeOf(assignmentOf(dispatch).task, facts.task);
  return change && { type: "task-changed", change, editedAt: dispatch.editedAt };
}

export function withCurrentTask(facts: IssueFacts, dispatch: Dispatch): Dispatch {
  const { task } = assignmentOf(dispatch);
  const change = changeOf(task, facts.task);
  return change
    ? { ...dispatch, task: { ...change.text, remarks: withChangedComments(task.remarks, change) } }
    : dispatch;
}

/** Warns of text on the issue that the audit did not cover. */
export function caveatsIn(facts: IssueFacts, dispatch: Dispatch): string[] {
  const authors = new Set(addedComments(assignmentOf(dispatch).task, facts.task).map(({ author }) => author));
  return [
    facts.rewritten &&
      "The issue's text has changed, and no authorised person is known to have changed it. This audit is about the earlier text. To adopt the new one, assign the bot again.",
    authors.size > 0 &&
      `What ${[...authors].join(" and ")} wrote after the worker had started is not covered.`,
  ].filter((caveat) => typeof caveat === "string");
}
