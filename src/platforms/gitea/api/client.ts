import { type Api, giteaApi, type HttpResponse } from "gitea-js";
import type { Logger } from "pino";
import { z } from "zod";
import { messageOf, OutageError } from "../../../common/errors.js";
import { formatDuration } from "../../../common/units.js";
import type { TrackerClock } from "../../clock.js";
import { readAllPages } from "../../forge/paging.js";
import type { GiteaConfig } from "../config.js";
import { errorOf } from "./errors.js";

const TIMEOUT_MS = 30_000;
/** The server's default maximum. An admin can lower it, so only the `Link` and count headers tell where a list ends. */
const PAGE_SIZE = 50;

/** The generated client does not escape what it puts in a path, so pass a branch through `encodeURIComponent`. */
type Call = (client: Api<unknown>) => Promise<HttpResponse<unknown>>;
type PageCall = (client: Api<unknown>, paging: { page: number; limit: number }) => ReturnType<Call>;

export interface GiteaAccess {
  config: Pick<GiteaConfig, "url" | "token">;
  clock?: TrackerClock;
  log?: Logger;
}

/** Sends each request once, within a time limit, and checks the reply. */
export class GiteaApi {
  readonly #client: Api<unknown>;

  constructor(
    private readonly access: GiteaAccess,
    private readonly signal?: AbortSignal,
  ) {
    const { url, token } = access.config;
    this.#client = giteaApi(url, {
      token,
      customFetch: (target, init) => this.#send(new Request(target, init)),
    });
  }

  async call<T>(reply: z.ZodType<T>, request: Call): Promise<T> {
    return parseReply(reply, await request(this.#client));
  }

  /** Every page. `item` describes one entry. */
  list<T>(item: z.ZodType<T>, request: PageCall): Promise<T[]> {
    let seen = 0;
    return readAllPages(async (page) => {
      const response = await request(this.#client, { page, limit: PAGE_SIZE });
      // Go writes an empty list as null.
      const data = parseReply(z.array(item).nullable(), response) ?? [];
      seen += data.length;
      const { headers } = response;
      const hasMore =
        headers.get("link")?.includes('rel="next"') || seen < Number(headers.get("x-total-count"));
      return { data, hasNextPage: data.length > 0 && hasMore };
    });
  }

  /** The end of a list, from the page that holds the last `most` entries. */
  async listLast<T>(item: z.ZodType<T>, most: number, request: PageCall): Promise<T[]> {
    const first = await request(this.#client, { page: 1, limit: PAGE_SIZE });
    const firstItems = parseReply(z.array(item).nullable(), first) ?? [];
    const total = Number(first.headers.get("x-total-count"));
    const size = firstItems.length;
    if (size === 0 || size >= total) return firstItems;
    const items: T[] = [];
    for (let page = Math.floor(Math.max(0, total - most) / size) + 1; (page - 1) * size < total; page++) {
      const response = page === 1 ? first : await request(this.#client, { page, limit: PAGE_SIZE });
      items.push(...(parseReply(z.array(item).nullable(), response) ?? []));
    }
    return items;
  }

  /** Reads the whole body here, because the generated client takes one that was cut off for an empty one. */
  async #send(request: Request): Promise<Response> {
    const { clock, log } = this.access;
    const name = `${request.method} ${new URL(request.url).pathname}`;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const sentAt = performance.now();
    let response: Response;
    try {
      response = await fetchKeepingMethod(
        request,
        this.signal ? AbortSignal.any([this.signal, timeout]) : timeout,
      );
      await response.clone().arrayBuffer();
    } catch (error) {
      this.signal?.throwIfAborted();
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      const why = timeout.aborted ? ` within ${formatDuration(TIMEOUT_MS)}` : `: ${messageOf(cause)}`;
      throw new OutageError(`Gitea did not answer ${name}${why}`, "Gitea");
    }
    log?.debug({ ms: Math.round(performance.now() - sentAt) }, `Gitea: ${name} - ${response.status}`);
    if (!response.ok) throw await errorOf(response, name);
    await clock?.observe(response.headers.get("date") ?? undefined, sentAt);
    return response;
  }
}

/** Gitea answers for a renamed repo with 301, which `fetch` would follow with a GET in place of a POST. */
async function fetchKeepingMethod(request: Request, signal: AbortSignal): Promise<Response> {
  if (request.method !== "POST") return fetch(request, { signal });
  const init = { method: "POST", headers: request.headers, body: await request.arrayBuffer(), signal };
  const response = await fetch(request.url, { ...init, redirect: "manual" });
  const location = [301, 307, 308].includes(response.status) && response.headers.get("location");
  const moved = location ? new URL(location, request.url) : null;
  if (moved?.origin !== new URL(request.url).origin) return response;
  await response.body?.cancel();
  return fetch(moved, { ...init, redirect: "manual" });
}

function parseReply<T>(reply: z.ZodType<T>, { data, url }: HttpResponse<unknown>): T {
  const parsed = reply.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new Error(
    `Gitea's answer to ${new URL(url).pathname} is unreadable: ${z.prettifyError(parsed.error)}`,
  );
}
