import { z } from "zod";
import { sameName } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GitHubApi } from "../api/client.js";
import { commentSchema } from "../issues/comments.js";
import { userSchema } from "../names.js";
import { pullFieldsSchema } from "../webhooks/reduce-pulls.js";
import { issueFieldsSchema, timeSchema } from "../webhooks/reduce.js";
import type { RepoFeed } from "./read-feed.js";

export const listedIssueSchema = issueFieldsSchema.extend({
  repository_url: z.string(),
  state: z.string(),
  user: userSchema.nullable(),
  assignees: z.array(userSchema).nullish(),
  labels: z.array(z.object({ name: z.string() })),
  created_at: timeSchema,
  pull_request: z.object({}).nullish(),
});
export type ListedIssue = z.infer<typeof listedIssueSchema>;

export function isAssignedTo({ assignees }: ListedIssue, login: string | null): boolean {
  return assignees?.some((user) => sameName(user.login, login)) ?? false;
}

export function hasLabel({ labels }: ListedIssue, label: string): boolean {
  return labels.some(({ name }) => sameName(name, label));
}

/** Fetches the issue that a listed comment's `issue_url` names. Null if it was deleted. */
export function fetchIssueAt(api: GitHubApi, repo: string, url: string): Promise<ListedIssue | null> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}";
  const request = { route, params: { number: url.split("/").at(-1) }, reply: listedIssueSchema };
  return nullOnStatus([404, 410], api.call(repo, request));
}

const eventSchema = z.object({
  id: z.union([z.number(), z.bigint()]),
  event: z.string(),
  created_at: timeSchema,
  /** As it is now, not as it was at the event. */
  issue: listedIssueSchema.nullish(),
  actor: userSchema.nullish(),
  assigner: userSchema.nullish(),
  assignee: userSchema.nullish(),
  label: z.object({ name: z.string() }).nullish(),
});
export type ListedEvent = z.infer<typeof eventSchema>;

const listedCommentSchema = commentSchema.extend({ issue_url: z.string() });
export type ListedComment = z.infer<typeof listedCommentSchema>;

const pullSchema = pullFieldsSchema.extend({
  id: z.number(),
  updated_at: timeSchema,
  closed_at: timeSchema.nullable(),
  merged_at: timeSchema.nullable(),
});
export type ListedPull = z.infer<typeof pullSchema>;

// These feeds omit `since`, because an ETag is valid only for an unchanged URL.

export const ISSUES: RepoFeed<ListedIssue> = {
  route: "GET /repos/{owner}/{repo}/issues",
  params: { state: "all", sort: "created", direction: "desc" },
  item: listedIssueSchema,
  idOf: ({ id }) => String(id),
  timeOf: (issue) => issue.created_at,
};

export const EVENTS: RepoFeed<ListedEvent> = {
  route: "GET /repos/{owner}/{repo}/issues/events",
  params: {},
  item: eventSchema,
  idOf: ({ id }) => String(id),
  timeOf: (event) => event.created_at,
};

export const COMMENTS: RepoFeed<ListedComment> = {
  route: "GET /repos/{owner}/{repo}/issues/comments",
  params: { sort: "created", direction: "desc" },
  item: listedCommentSchema,
  idOf: ({ id }) => String(id),
  timeOf: (comment) => comment.created_at,
};

export const CLOSED_PULLS: RepoFeed<ListedPull> = {
  route: "GET /repos/{owner}/{repo}/pulls",
  params: { state: "closed", sort: "updated", direction: "desc" },
  item: pullSchema,
  idOf: (pull) => `${pull.id}:${pull.closed_at}:${pull.merged_at === null ? "closed" : "merged"}`,
  timeOf: (pull) => pull.updated_at,
};
