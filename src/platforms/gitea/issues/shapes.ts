// Issues and comments, which webhooks and the API write alike.
import { z } from "zod";
import type { Issue, IssueText } from "../../../dispatch/model/issue.js";
import { withoutMarker } from "../../forge/marker.js";
import { sameName } from "../../forge/names.js";
import { type GiteaUser, userSchema } from "../names.js";
import { assetsSchema, withAttachments } from "./attachments.js";

export const timeSchema = z.iso.datetime({ offset: true });

const writtenSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  body: z.string(),
  assets: assetsSchema,
  created_at: timeSchema,
  updated_at: timeSchema,
});

/** `issue_url` is empty on a pull request. */
export const commentSchema = writtenSchema.extend({ issue_url: z.string() });
export type GiteaComment = z.infer<typeof commentSchema>;

export const giteaIssueSchema = writtenSchema.extend({
  number: z.number(),
  title: z.string(),
  html_url: z.string(),
  state: z.string(),
  closed_at: timeSchema.nullish(),
  comments: z.number(),
  assignees: z.array(userSchema).nullish(),
  labels: z.array(z.object({ name: z.string() })).nullish(),
  repository: z.object({ full_name: z.string() }),
  pull_request: z.object({ merged: z.boolean() }).nullish(),
});
export type GiteaIssue = z.infer<typeof giteaIssueSchema>;

export function issueOf(issue: GiteaIssue, repo = issue.repository.full_name): Issue {
  const { id, number, title, html_url: url } = issue;
  return { tracker: "gitea", id: String(id), identifier: `${repo}#${number}`, title, url };
}

export function textOf(site: string, { title, body, assets }: GiteaIssue): IssueText {
  return { title, description: withAttachments(site, { body: withoutMarker(body), assets }) };
}

export function labelsOf({ labels }: GiteaIssue): string[] {
  return (labels ?? []).map(({ name }) => name);
}

export function hasLabel(issue: GiteaIssue, label: string): boolean {
  return labelsOf(issue).some((name) => sameName(name, label));
}

export function isAssignedTo({ assignees }: GiteaIssue, user: GiteaUser): boolean {
  return assignees?.some(({ id }) => id === user.id) ?? false;
}

export function wasEdited({ created_at: created, updated_at: updated }: GiteaComment): boolean {
  return created !== updated;
}
