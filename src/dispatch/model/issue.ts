import { z } from "zod";

export const issueSchema = z.object({
  /** The name of its platform. */
  tracker: z.string(),
  /** The tracker's immutable id, which survives renames and moves. */
  id: z.string(),
  /** What people call it: `acme/api#12` or `ENG-12`. */
  identifier: z.string(),
  title: z.string(),
  /** Empty for a local issue, which has no page. */
  url: z.string(),
});
export type Issue = z.infer<typeof issueSchema>;
export type TrackerName = Issue["tracker"];

/** A code host's issue is worked on in its own repo. An issue on any other tracker may be private while the repo is not. */
export function hasSameReaders(issue: Issue, pullRequest: Issue): boolean {
  return issue.tracker === pullRequest.tracker;
}

export const personSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The text that notifies this person when it appears in a comment on their tracker. */
  mention: z.string(),
});
export type Person = z.infer<typeof personSchema>;

export const issueTextSchema = z.object({ title: z.string(), description: z.string() });
export type IssueText = z.infer<typeof issueTextSchema>;

export const taskCommentSchema = z.object({
  id: z.string(),
  author: z.string(),
  body: z.string(),
  /** When the comment was written, on the tracker's clock. Release 0.1.0 did not store this. */
  at: z.number().optional(),
  /** For a comment on the issue, which can be edited or deleted there: the digest of its whole text. */
  digest: z.string().optional(),
  /** What the worker had asked, if this answers it. */
  question: z.string().optional(),
  /** For an outsider's comment: the authorised person who passed it on. */
  includedBy: z.string().optional(),
});
/** Something that an authorised person added to the issue. */
export type TaskComment = z.infer<typeof taskCommentSchema>;

export const taskSchema = issueTextSchema.extend({ remarks: z.array(taskCommentSchema) });
/** What the worker and the auditor are given. Only authorised people have changed it since the trigger. */
export type Task = z.infer<typeof taskSchema>;

export const triggerSchema = z.enum(["assignment", "label", "comment"]);
export type Trigger = z.infer<typeof triggerSchema>;

export const withdrawalSchema = z.enum(["unassigned", "unlabelled", "closed"]);
export type Withdrawal = z.infer<typeof withdrawalSchema>;

/** Whoever uses the command line, the API or the dashboard. */
export const OPERATOR: Person = { id: "operator", name: "the operator", mention: "" };

/** A comment that the service posted, under the bot's own account. */
export interface OwnComment {
  id: string;
  body: string;
  at: number;
  /** The position in the thread: how many of the task's comments come before this one. */
  remarksBefore: number;
}

export const commentLinkSchema = z.object({ id: z.string(), url: z.string(), at: z.number() });
export type CommentLink = z.infer<typeof commentLinkSchema>;

/** A comment by a person who may not direct the bot. */
export interface OutsiderComment extends OwnComment, CommentLink {
  author: string;
  editedAt: number | null;
}
