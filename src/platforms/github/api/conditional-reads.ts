import { z } from "zod";
import { PAGE_SIZE, readAllPages } from "../../forge/paging.js";
import type { GitHubContext } from "../context.js";
import type { GitHubRequest } from "./transport.js";

const CACHE_TTL_MS = 24 * 3_600_000;

/** A conditional GET, cached in Redis: an unchanged answer costs no quota. Cached answers are parsed again, so the request's `reply` schema must not transform its input. */
export async function readWithEtag<T>(
  { api, shared }: GitHubContext,
  repo: string,
  request: GitHubRequest<T>,
): Promise<T> {
  const key = `github:answer:${repo.toLowerCase()}:${request.route}:${JSON.stringify(request.params)}`;
  const stored: unknown = JSON.parse((await shared.get(key)) ?? "null");
  const known = z.object({ etag: z.string(), data: request.reply }).safeParse(stored).data;
  const { data, etag } = await api.ask(repo, {
    ...request,
    etag: known?.etag,
    reply: request.reply.optional(),
  });
  if (data === undefined) return request.reply.parse(known?.data);
  if (etag !== null) await shared.set(key, JSON.stringify({ etag, data }), CACHE_TTL_MS);
  return data;
}

/** Reads every page. A full page may have a successor, because adding one does not change the page's ETag. */
export function listWithEtag<Page, Item>(
  context: GitHubContext,
  repo: string,
  request: GitHubRequest<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  return readAllPages(async (page) => {
    const params = { ...request.params, page, per_page: PAGE_SIZE };
    const data = itemsOf(await readWithEtag(context, repo, { ...request, params }));
    return { data, hasNextPage: data.length >= PAGE_SIZE };
  });
}
