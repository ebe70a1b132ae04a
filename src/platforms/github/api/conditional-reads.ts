import { z } from "zod";
import { PAGE_SIZE, readAllPages } from "./paging.js";
import type { GitHubContext } from "../context.js";
import type { GitHubRequest } from "./transport.js";

const CACHE_TTL_MS = 24 * 3_600_000;

/** A read that costs no quota while its answer is the one that any node last got. `reply` must not transform. */
export async function readWithEtag<T>(
  { api, shared }: GitHubContext,
  repo: string,
  request: GitHubRequest<T>,
  signal: AbortSignal,
): Promise<T> {
  const key = `github:answer:${repo.toLowerCase()}:${request.route}:${JSON.stringify(request.params)}`;
  const stored: unknown = JSON.parse((await shared.get(key)) ?? "null");
  const known = z.object({ etag: z.string(), data: request.reply }).safeParse(stored).data;
  const { data, etag } = await api.ask(
    repo,
    { ...request, etag: known?.etag, reply: request.reply.optional() },
    signal,
  );
  if (data === undefined) return request.reply.parse(known?.data);
  if (etag !== null) await shared.set(key, JSON.stringify({ etag, data }), CACHE_TTL_MS);
  return data;
}

/** Every page. A full one is never taken for the last, since its ETag holds when another is added behind it. */
export function listWithEtag<Page, Item>(
  context: GitHubContext,
  repo: string,
  request: GitHubRequest<Page>,
  itemsOf: (page: Page) => Item[],
  signal: AbortSignal,
): Promise<Item[]> {
  return readAllPages(async (page) => {
    const params = { ...request.params, page, per_page: PAGE_SIZE };
    const data = itemsOf(await readWithEtag(context, repo, { ...request, params }, signal));
    return { data, hasNextPage: data.length >= PAGE_SIZE };
  });
}
