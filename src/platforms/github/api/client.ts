import { z } from "zod";
import { CredentialsError, RateLimitError } from "../../../common/errors.js";
import { splitRepo } from "../names.js";
import type { Auth } from "./auth.js";
import { UNSTATED_WAIT_MS } from "./errors.js";
import { PAGE_SIZE, readAllPages } from "./paging.js";
import type { GitHubRequest, GitHubResponse, Transport } from "./transport.js";

const answerSchema = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});

/** Sends requests for a repo, filling in `{owner}`, `{repo}` and that repo's credential. */
export class GitHubApi {
  constructor(
    private readonly auth: Auth,
    private readonly transport: Transport,
  ) {}

  async call<T>(repo: string, request: GitHubRequest<T>, signal?: AbortSignal): Promise<T> {
    return (await this.ask(repo, request, signal)).data;
  }

  ask<T>(repo: string, request: GitHubRequest<T>, signal?: AbortSignal): Promise<GitHubResponse<T>> {
    return this.#send(repo, withRepo(repo, request), signal);
  }

  /** Every page. `reply` describes one item. */
  list<T>(repo: string, request: GitHubRequest<T>, signal: AbortSignal): Promise<T[]> {
    return readAllPages((page) => this.page(repo, request, page, signal));
  }

  /** `reply` describes one item. A page that still matches the request's `etag` comes back empty. */
  page<T>(
    repo: string,
    request: GitHubRequest<T>,
    page: number,
    signal: AbortSignal,
  ): Promise<GitHubResponse<T[]>> {
    const params = { ...request.params, page, per_page: PAGE_SIZE };
    const reply = request.etag ? z.array(request.reply).default([]) : z.array(request.reply);
    return this.#send<T[]>(repo, withRepo(repo, { ...request, params, reply }), signal);
  }

  /** GraphQL reports errors with HTTP 200. Anything not found is null in the result. */
  async query<T>(
    repo: string,
    params: { query: string; variables: Record<string, unknown> },
    reply: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const request = { route: `POST ${this.transport.graphqlUrl}`, params, reply: answerSchema };
    const { data, errors } = (await this.#send(repo, request, signal)).data;
    const failure = errors.find(({ type }) => type !== "NOT_FOUND");
    if (!failure) return reply.parse(data);
    const message = `GitHub refused a GraphQL query: ${failure.message}`;
    throw failure.type === "RATE_LIMITED"
      ? new RateLimitError(message, UNSTATED_WAIT_MS)
      : new Error(message);
  }

  async #send<T>(repo: string, request: GitHubRequest<T>, signal?: AbortSignal): Promise<GitHubResponse<T>> {
    const credential = await this.auth.credentialFor(repo, signal);
    try {
      return await this.transport.send(credential, request, signal);
    } catch (error) {
      // A request rejected with 401 had no effect, so even a POST is safe to send again.
      const renewed =
        error instanceof CredentialsError && (await this.auth.replace(repo, credential, signal));
      if (!renewed) throw error;
      return this.transport.send(renewed, request, signal);
    }
  }
}

function withRepo<T>(repo: string, request: GitHubRequest<T>): GitHubRequest<T> {
  return { ...request, params: { ...splitRepo(repo), ...request.params } };
}
