// Which of an issue's text may reach the agents.
import type {
  Issue,
  IssueText,
  OutsiderComment,
  OwnComment,
  TaskComment,
} from "../../dispatch/model/issue.js";
import { isSameText } from "../../dispatch/model/task-changes.js";
import type { Ignored, IssueFacts, TrackerEvent } from "../tracker.js";
import { addressOf, commentUrl, sameName } from "./names.js";
import { triageOf } from "./triage.js";

/** How many comments of a referenced issue are given. */
export const MOST_REFERENCED_COMMENTS = 20;

export interface AttributedComment {
  id: number;
  author: string;
  body: string;
  created_at: string;
  updated_at?: string;
  source: "team" | "outsider" | "service";
}

/** An issue's author can edit it without write access, so changed text is used only if no outsider can have changed it. */
export async function chooseText(
  current: IssueText,
  trusted: IssueText | null,
  onlyWritersEdit: () => Promise<boolean>,
): Promise<IssueText> {
  if (!trusted || (current.title === trusted.title && current.description === trusted.description))
    return current;
  return (await onlyWritersEdit()) ? current : trusted;
}

export function textFactsOf(
  issue: Issue,
  text: { chosen: IssueText; current: IssueText },
  comments: AttributedComment[],
): Pick<IssueFacts, "task" | "ownComments" | "outsiderComments" | "rewritten"> {
  const remarks: TaskComment[] = [];
  const own: OwnComment[] = [];
  const outsiders: OutsiderComment[] = [];
  for (const { id, author, body, source, created_at: time, updated_at: updated = time } of comments) {
    const comment = { id: String(id), body, at: Date.parse(time) };
    if (source === "team") remarks.push({ ...comment, author });
    else if (source === "service") own.push({ ...comment, remarksBefore: remarks.length });
    else
      outsiders.push({
        ...comment,
        author,
        url: commentUrl(issue, comment.id),
        editedAt: updated === time ? null : Date.parse(updated),
        remarksBefore: remarks.length,
      });
  }
  return {
    task: { ...text.chosen, remarks },
    ...(own.length > 0 && { ownComments: own }),
    ...(outsiders.length > 0 && { outsiderComments: outsiders }),
    ...(!isSameText(text.chosen, text.current) && { rewritten: true }),
  };
}

export function factsOfMissing(issue: Issue, trusted: IssueText | null, repos: string[]): IssueFacts {
  const task = { title: issue.title, description: "", ...trusted, remarks: [] };
  return {
    issue,
    task,
    open: false,
    assigned: false,
    labelled: false,
    repos,
    triage: triageOf([]),
    blockers: [],
  };
}

/**
 * For a swept event whose issue an outsider may have edited since. A request is ignored. A comment may be a `stop`
 * or an answer, so it is kept, with the issue's text withheld.
 */
export function withoutIssueText(event: TrackerEvent, cause: string, remedy: string): TrackerEvent | Ignored {
  const { issue } = event;
  if (event.kind !== "comment")
    return {
      kind: "ignored",
      issue: issue.identifier,
      reason: "unknown_sender",
      detail: `${cause} ${remedy}`,
    };
  // A placeholder, because without any text a first dispatch would use the issue's current text.
  const text: IssueText = {
    title: issue.identifier,
    description: `${cause} Its text is withheld. Unless the comments state the task, ask for it.`,
  };
  return { ...event, issue: { ...issue, title: text.title }, text };
}

/** Who reads two private repos cannot be compared, so a private issue stays within its own repo. Null if it may be given. */
export async function whyWithheld(
  referenced: { tracker: string; repo: string; isPrivate(): Promise<boolean> },
  dispatched: Issue,
  repoNames: string[],
): Promise<string | null> {
  const { tracker, repo } = referenced;
  if (dispatched.tracker === tracker && sameName(repo, addressOf(dispatched).repo)) return null;
  // Anyone has write access to a repo of their own, so that proves nothing outside the configured ones.
  if (!repoNames.some((name) => sameName(name, repo)))
    return "its repository is not one that the service works on";
  return (await referenced.isPrivate()) ? "not everyone who reads this work may see it" : null;
}
