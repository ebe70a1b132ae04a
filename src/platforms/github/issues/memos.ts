import { latestMemoIn, latestMemoOfEach } from "../../forge/memos.js";
import { paginate } from "../../forge/paging.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { FoundMemo, Memos } from "../../tracker.js";
import type { GitHubContext } from "../context.js";
import { repoAt } from "../names.js";
import { COMMENTS, fetchIssueAt, type ListedComment } from "../sweep/feeds.js";
import { issueOf } from "../webhooks/reduce.js";
import { commentsOn } from "./comments.js";

/** Limits the search of a repo's comments, which come 100 to a page, most recently updated first. */
const MOST_PAGES = 30;

export function createMemos(contextFor: (signal: AbortSignal) => GitHubContext): Memos {
  return {
    async of(issue, signal) {
      const ours = commentsOn(contextFor(signal), issue).listOurs();
      return latestMemoIn((await nullOnStatus([404, 410], ours)) ?? []);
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

async function search(context: GitHubContext, repo: string, time: number | null): Promise<FoundMemo[]> {
  const us = await context.identity();
  const request = {
    route: COMMENTS.route,
    params: { sort: "updated", direction: "desc", ...(time && { since: new Date(time).toISOString() }) },
    reply: COMMENTS.item,
  };
  const ours: ListedComment[] = [];
  for await (const comments of paginate((page) => context.api.page(repo, request, page), MOST_PAGES))
    ours.push(...comments.filter(({ user }) => user && us.is(user)));
  return latestMemoOfEach(ours, async (url) => {
    const found = await fetchIssueAt(context.api, repo, url);
    return found && issueOf(repoAt(found.repository_url), found);
  });
}
