import { z } from "zod";
import { latestMemoIn, latestMemoOfEach } from "../../forge/memos.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { FoundMemo, Memos } from "../../tracker.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { commentsOn } from "./comments.js";
import { fetchIssue, sinceQuery } from "./requests.js";
import { commentSchema, issueOf } from "./shapes.js";

/** Limits the search of a repo's comments to the newest. */
const MOST_COMMENTS = 3000;
/** A comment on a pull request has this in place of `issue_url`. */
const listedCommentSchema = commentSchema.extend({ pull_request_url: z.string().default("") });

export function createMemos(contextFor: (signal: AbortSignal) => GiteaContext): Memos {
  return {
    async of(issue, signal) {
      return latestMemoIn(
        (await nullOnStatus([404], commentsOn(contextFor(signal), issue).listOurs())) ?? [],
      );
    },
    async since(time, signal) {
      const context = contextFor(signal);
      const found: FoundMemo[] = [];
      for (const repo of context.repoNames)
        found.push(...((await nullOnStatus([403, 404], search(context, repo, time))) ?? []));
      return found;
    },
  };
}

async function search(context: GiteaContext, repo: string, time: number | null): Promise<FoundMemo[]> {
  const bot = await context.bot();
  const comments = await context.api.listLast(listedCommentSchema, MOST_COMMENTS, ({ repos }, paging) =>
    repos.issueGetRepoComments(...ownerAndRepo(repo), { ...sinceQuery(time), ...paging }),
  );
  const ours = comments
    .filter(({ user }) => user?.id === bot.id)
    .map(({ body, issue_url: url, pull_request_url: pullUrl }) => ({ body, issue_url: url || pullUrl }));
  return latestMemoOfEach(ours, async (url) => {
    const found = await nullOnStatus([404], fetchIssue(context, repo, Number(url.split("/").at(-1))));
    return found && issueOf(found);
  });
}
