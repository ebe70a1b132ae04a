import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { IssueComments } from "../../forge/comments.js";
import { addressOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { takeWriteSlot } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { userSchema } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";

export const commentSchema = z.object({
  id: z.number(),
  body: z.string().default(""),
  user: userSchema.nullable(),
  created_at: timeSchema,
  updated_at: timeSchema.optional(),
});
type GitHubComment = z.infer<typeof commentSchema>;

export function listComments({ api }: GitHubContext, issue: Issue): Promise<GitHubComment[]> {
  const route = "GET /repos/{owner}/{repo}/issues/{number}/comments";
  return api.list(issue, { route, reply: commentSchema });
}

export function commentsOn(context: GitHubContext, issue: Issue): IssueComments {
  const { api, shared, signal } = context;
  const onComment = (method: string, params: { id: string; body?: string }): Promise<unknown> => {
    const route = `${method} /repos/{owner}/{repo}/issues/comments/{id}`;
    const reply = method === "PATCH" ? commentSchema : z.unknown();
    return nullOnStatus([404], api.call<unknown>(addressOf(issue).repo, { route, params, reply }));
  };
  return {
    shared,
    signal,
    issue,
    async listOurs() {
      const us = await context.identity();
      return (await listComments(context, issue)).filter(({ user }) => user !== null && us.is(user));
    },
    async create(body) {
      await takeWriteSlot(context);
      const route = "POST /repos/{owner}/{repo}/issues/{number}/comments";
      return String((await api.call(issue, { route, params: { body }, reply: commentSchema })).id);
    },
    edit: async (id, body) => (await onComment("PATCH", { id, body })) !== null,
    delete: (id) => onComment("DELETE", { id }),
  };
}
