import type { Memo } from "../../../dispatch/model/memo.js";
import { memoIn } from "../../forge/marker.js";
import { paginate } from "../../forge/paging.js";
import { nullOnStatus } from "../../forge/rejections.js";
import type { FoundMemo, Memos } from "../../tracker.js";
import type { GitHubContext } from "../context.js";
import { repoAt } from "../names.js";
import { COMMENTS, fetchIssueAt } from "../sweep/feeds.js";
import { issueOf } from "../webhooks/reduce.js";
import { listOurs } from "./comments.js";

/** Limits the search of a repo's comments, which come 100 to a page, most recently updated first. */
const MOST_PAGES = 30;

/** Memos are stored as a hidden line in each of the bot's comments. */
export function createMemos(contextFor: (signal: AbortSignal) => GitHubContext): Memos {
  return {
    async of(issue, signal) {
      const ours = (await nullOnStatus([404, 410], listOurs(contextFor(signal), issue))) ?? [];
      return ours.flatMap(({ body }) => memoIn(body) ?? []).reduce<Memo | null>(newer, null);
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
  const newest = new Map<string, Memo>();
  for await (const comments of paginate((page) => context.api.page(repo, request, page), MOST_PAGES)) {
    for (const { body, user, issue_url: url } of comments) {
      const memo = user && us.is(user) && memoIn(body);
      if (memo) newest.set(url, newer(newest.get(url) ?? null, memo));
    }
  }
  return [...newest].map(([url, memo]) => ({
    memo,
    async findIssue() {
      const found = await fetchIssueAt(context.api, repo, url);
      return found && issueOf(repoAt(found.repository_url), found);
    },
  }));
}

function newer(one: Memo | null, other: Memo): Memo {
  return one && one.revision > other.revision ? one : other;
}
