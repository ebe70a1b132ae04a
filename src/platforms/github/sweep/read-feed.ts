import { z } from "zod";
import { paginate } from "../../forge/paging.js";
import { OVERLAP_MS } from "../../forge/sweep.js";
import type { GitHubApi } from "../api/client.js";

export const feedCursorSchema = z.object({
  /** Epoch milliseconds on GitHub's clock. Nothing older is looked at. */
  from: z.number(),
  /** The ids of the items since `from` that were already handled. */
  seen: z.array(z.string()),
  etag: z.string().nullable(),
});
export type FeedCursor = z.infer<typeof feedCursorSchema>;

/** One of a repo's lists, in an order that puts the newest first. */
export interface RepoFeed<T> {
  route: string;
  params: Record<string, string>;
  item: z.ZodType<T>;
  idOf(item: T): string;
  timeOf(item: T): string;
}

interface FeedUpdate<T> {
  /** Oldest first. */
  fresh: T[];
  cursor: FeedCursor;
}

/** Without a `cursor`, returns no items and only a cursor for the current position. */
export async function readFeed<T>(
  api: GitHubApi,
  repo: string,
  feed: RepoFeed<T>,
  cursor: FeedCursor | null,
): Promise<FeedUpdate<T>> {
  const request = { route: feed.route, params: feed.params, reply: feed.item };
  const isSince = (time: number, item: T): boolean => Date.parse(feed.timeOf(item)) >= time;

  const first = await api.page(repo, { ...request, etag: cursor?.etag }, 1);
  const { etag, answeredAt, unchanged } = first;
  if (cursor && unchanged) return { fresh: [], cursor };

  const from = cursor?.from ?? answeredAt;
  // Keyed by id, because a new item shifts the pages and an older one can then appear twice.
  const items = new Map<string, T>();
  const pages = paginate(async (page) => (page === 1 ? first : api.page(repo, request, page)));
  for await (const page of pages) {
    for (const item of page) if (isSince(from, item)) items.set(feed.idOf(item), item);
    const oldest = page.at(-1);
    if (oldest === undefined || !isSince(from, oldest)) break;
  }

  const known = new Set(cursor?.seen ?? items.keys());
  const nextFrom = Math.max(from, answeredAt - OVERLAP_MS);
  const oldestFirst = [...items].toReversed();
  const seen = oldestFirst.filter(([, item]) => isSince(nextFrom, item)).map(([id]) => id);
  return {
    fresh: oldestFirst.filter(([id]) => !known.has(id)).map(([, item]) => item),
    cursor: { from: nextFrom, seen, etag },
  };
}
