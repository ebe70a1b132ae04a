import { z } from "zod";
import { onlyEdited } from "../../edits.js";
import { markerOf } from "../../forge/marker.js";
import { withAttachments } from "../issues/attachments.js";
import {
  commentSchema,
  type GiteaComment,
  type GiteaIssue,
  giteaIssueSchema,
  issueOf,
  labelsOf,
  textOf,
} from "../issues/shapes.js";
import { userSchema } from "../names.js";
import type { GiteaIssuePayload, GiteaPayload } from "./payload.js";
import { reducePullWebhook } from "./reduce-pulls.js";

const bodySchema = z.object({
  action: z.string(),
  issue: giteaIssueSchema,
  sender: userSchema.nullish(),
  changes: z.object({ title: z.unknown().optional(), body: z.unknown().optional() }).nullish(),
  comment: commentSchema.nullish(),
});

interface ReceivedWebhook {
  /** The server's address. */
  site: string;
  event: string;
  key: string;
}

/** Reduces a webhook to the payload that is stored, or to null if we do not use it. */
export function reduce(received: ReceivedWebhook, json: unknown): GiteaPayload | null {
  const { site, event } = received;
  if (event !== "issues" && event !== "issue_comment") return reducePullWebhook(event, json);
  const webhook = bodySchema.safeParse(json).data;
  if (!webhook) return null;
  const { action, issue, comment } = webhook;
  if (event === "issue_comment")
    return action === "created" && comment ? reduceComment(site, issue, comment) : null;
  return issue.pull_request ? null : reduceIssueEvent(received, webhook);
}

export function reduceComment(site: string, issue: GiteaIssue, comment: GiteaComment): GiteaIssuePayload {
  const common = { issue: issueOf(issue), at: Date.parse(comment.created_at), sender: comment.user };
  if (markerOf(comment.body) !== null) return { action: "echoed", ...common };
  const said = { ...common, comment: { id: String(comment.id), body: withAttachments(site, comment) } };
  return issue.pull_request
    ? { action: "commented-on-pull", ...said }
    : { action: "commented", ...said, text: textOf(site, issue) };
}

function reduceIssueEvent(
  { site, key }: ReceivedWebhook,
  { action, issue, sender = null, changes }: z.infer<typeof bodySchema>,
): GiteaIssuePayload | null {
  const common = { issue: issueOf(issue), at: Date.parse(issue.updated_at), sender };
  const text = textOf(site, issue);
  const changed = { action: "changed", ...common, text, key } as const;
  switch (action) {
    case "opened":
      return markerOf(issue.body) === null ? { action, ...common, text } : { action: "echoed", ...common };
    case "edited":
      if (!changes?.title && !changes?.body) return null;
      return { action, ...common, text, ...onlyEdited(Boolean(changes.title), Boolean(changes.body)) };
    case "assigned":
    case "unassigned":
      return {
        ...changed,
        trigger: "assignment",
        present: (issue.assignees ?? []).map(({ login }) => login),
      };
    case "label_updated":
      return { ...changed, trigger: "label", present: labelsOf(issue) };
    // This webhook still lists the labels that were cleared.
    case "label_cleared":
      return { ...changed, trigger: "label", present: [] };
    case "closed":
    case "deleted":
      return { action: "closed", ...common };
    default:
      return null;
  }
}
