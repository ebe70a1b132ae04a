import { z } from "zod";
import { CredentialsError } from "../../common/errors.js";
import type { Auth } from "./auth.js";
import { splitRepo } from "./names.js";
import type { Reply, Request, Transport } from "./transport.js";

const PAGE_SIZE = 100;

/** Requests about one repo, which supplies their `{owner}`, their `{repo}` and their credential. */
export class Api {
  constructor(
    private readonly auth: Auth,
    private readonly transport: Transport,
  ) {}

  async call<T>(repo: string, request: Request<T>, signal?: AbortSignal): Promise<T> {
    return (await this.#send(repo, request, signal)).data;
  }

  /** Every page. `reply` describes one item. */
  async list<T>(repo: string, { route, params, reply }: Request<T>, signal: AbortSignal): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; ; page++) {
      const request = { route, params: { ...params, page, per_page: PAGE_SIZE }, reply: z.array(reply) };
      const { data, hasNextPage } = await this.#send(repo, request, signal);
      items.push(...data);
      if (!hasNextPage) return items;
    }
  }

  async #send<T>(repo: string, request: Request<T>, signal?: AbortSignal): Promise<Reply<T>> {
    const addressed = { ...request, params: { ...splitRepo(repo), ...request.params } };
    const credential = await this.auth.credentialFor(repo, signal);
    try {
      return await this.transport.send(credential, addressed, signal);
    } catch (error) {
      // A 401 did nothing, so even a POST is safe to send again.
      const renewable = error instanceof CredentialsError && this.auth.discard(repo, credential);
      if (!renewable) throw error;
      return this.transport.send(await this.auth.credentialFor(repo, signal), addressed, signal);
    }
  }
}
