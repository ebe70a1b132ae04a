import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { IssueComments } from "../../forge/comments.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { GiteaContext } from "../context.js";
import { listComments, pathOf } from "./requests.js";
import { commentSchema } from "./shapes.js";

export function commentsOn(context: GiteaContext, issue: Issue): IssueComments {
  const { api, shared, signal } = context;
  const [owner, repo, number] = pathOf(issue);
  return {
    shared,
    signal,
    issue,
    async listOurs() {
      const bot = await context.bot();
      return (await listComments(context, issue)).filter(({ user }) => user?.id === bot.id);
    },
    async create(body) {
      const { id } = await api.call(commentSchema, ({ repos }) =>
        repos.issueCreateComment(owner, repo, number, { body }),
      );
      return String(id);
    },
    async edit(id, body) {
      const edited = api.call(commentSchema, ({ repos }) =>
        repos.issueEditComment(owner, repo, Number(id), { body }),
      );
      return (await nullOnStatus([404], edited)) !== null;
    },
    delete: (id) =>
      nullOnStatus(
        [404],
        api.call(z.unknown(), ({ repos }) => repos.issueDeleteComment(owner, repo, Number(id))),
      ),
  };
}
