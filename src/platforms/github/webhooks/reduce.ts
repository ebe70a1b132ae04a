import { z } from "zod";
import type { Issue, IssueText } from "../../../dispatch/model/issue.js";
import { onlyEdited } from "../../edits.js";
import { markerOf, withoutMarker } from "../../forge/marker.js";
import { isStateLabel, userSchema } from "../names.js";
import type { IssuePayload, WebhookPayload } from "./payload.js";
import { reducePullWebhook } from "./reduce-pulls.js";

export const timeSchema = z.iso.datetime({ offset: true });

/** The part of an issue that webhooks and the API have in common. */
export const issueFieldsSchema = z.object({
  id: z.number(),
  number: z.number(),
  title: z.string(),
  body: z.string().nullish(),
  html_url: z.string(),
});
type IssueFields = z.infer<typeof issueFieldsSchema>;

const bodySchema = z.object({
  action: z.string(),
  // A pull request is an issue with a `pull_request`.
  issue: issueFieldsSchema.extend({ updated_at: timeSchema, pull_request: z.object({}).nullish() }),
  repository: z.object({ full_name: z.string() }),
  sender: userSchema.nullish(),
  assignee: z.object({ login: z.string() }).nullish(),
  label: z.object({ name: z.string() }).nullish(),
  changes: z.object({ title: z.unknown().optional(), body: z.unknown().optional() }).nullish(),
  comment: z.object({ id: z.number(), body: z.string(), created_at: timeSchema }).nullish(),
});
type WebhookBody = z.infer<typeof bodySchema>;

export function issueOf(repo: string, { id, number, title, html_url: url }: IssueFields): Issue {
  return { tracker: "github", id: String(id), identifier: `${repo}#${number}`, title, url };
}

export function textOf({ title, body }: IssueFields): IssueText {
  return { title, description: withoutMarker(body ?? "") };
}

/** Reduces a webhook to the payload that is stored, or to null if we do not use it. */
export function reduce(event: string, json: unknown): WebhookPayload | null {
  if (event !== "issues" && event !== "issue_comment") return reducePullWebhook(event, json);
  const webhook = bodySchema.safeParse(json).data;
  if (!webhook) return null;
  return event === "issues" ? reduceIssueEvent(webhook) : reduceCommentEvent(webhook);
}

function reduceIssueEvent(webhook: WebhookBody): WebhookPayload | null {
  const { action, issue, assignee, label, changes } = webhook;
  if (issue.pull_request || (label && isStateLabel(label.name))) return null;
  const common = commonOf(webhook, issue.updated_at);
  const text = textOf(issue);
  switch (action) {
    case "opened":
      return markerOf(issue.body ?? "") === null
        ? { action, ...common, text }
        : { action: "echoed", ...common };
    case "edited":
      if (!changes?.title && !changes?.body) return null;
      return { action, ...common, text, ...onlyEdited(Boolean(changes.title), Boolean(changes.body)) };
    case "assigned":
      return assignee ? { action, ...common, text, name: assignee.login } : null;
    case "labeled":
      return label ? { action, ...common, text, name: label.name } : null;
    case "unassigned":
      return assignee ? { action, ...common, name: assignee.login } : null;
    case "unlabeled":
      return label ? { action, ...common, name: label.name } : null;
    case "closed":
    case "deleted":
    case "transferred":
      return { action: "closed", ...common };
    default:
      return null;
  }
}

function reduceCommentEvent(webhook: WebhookBody): WebhookPayload | null {
  const { action, issue, comment } = webhook;
  if (action !== "created" || !comment) return null;
  const common = commonOf(webhook, comment.created_at);
  const { id, body } = comment;
  if (markerOf(body) !== null) return { action: "echoed", ...common };
  const said = { ...common, comment: { id: String(id), body } };
  return issue.pull_request
    ? { action: "commented-on-pull", ...said }
    : { action: "commented", ...said, text: textOf(issue) };
}

function commonOf(
  { repository, issue, sender }: WebhookBody,
  time: string,
): Pick<IssuePayload, "issue" | "at" | "sender"> {
  return { issue: issueOf(repository.full_name, issue), at: Date.parse(time), sender: sender ?? null };
}
