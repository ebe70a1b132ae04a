import { z } from "zod";
import { CredentialsError, RateLimitError } from "../../../common/errors.js";
import { NEW_TOKEN_MS, retryWhileTokenIsNew } from "../../../common/new-token-retry.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import { addressOf, splitRepo } from "../../forge/names.js";
import { PAGE_SIZE, readAllPages } from "../../forge/paging.js";
import type { Auth } from "./auth.js";
import { isDenied, QueryRefusedError, TOO_QUICK, UNSTATED_WAIT_MS } from "./errors.js";
import type { Credential, GitHubRequest, GitHubResponse, Transport } from "./transport.js";

const answerSchema = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});

/** A repo's name fills in a route's `{owner}` and `{repo}`. An issue fills in `{number}` too. */
type RepoOrIssue = string | Issue;

/** Sends each request with the credential for its repo. */
export class GitHubApi {
  constructor(
    private readonly auth: Auth,
    private readonly transport: Transport,
    private readonly signal?: AbortSignal,
  ) {}

  async call<T>(target: RepoOrIssue, request: GitHubRequest<T>): Promise<T> {
    return (await this.ask(target, request)).data;
  }

  ask<T>(target: RepoOrIssue, request: GitHubRequest<T>): Promise<GitHubResponse<T>> {
    const { repo, ...rest } = typeof target === "string" ? { repo: target } : addressOf(target);
    return this.#send(repo, { ...request, params: { ...splitRepo(repo), ...rest, ...request.params } });
  }

  /** Every page. `reply` describes one item. */
  list<T>(target: RepoOrIssue, request: GitHubRequest<T>): Promise<T[]> {
    return readAllPages((page) => this.page(target, request, page));
  }

  /** `reply` describes one item. A page that still matches the request's `etag` comes back empty. */
  page<T>(target: RepoOrIssue, request: GitHubRequest<T>, page: number): Promise<GitHubResponse<T[]>> {
    const params = { ...request.params, page, per_page: PAGE_SIZE };
    const reply = request.etag ? z.array(request.reply).default([]) : z.array(request.reply);
    return this.ask<T[]>(target, { ...request, params, reply });
  }

  /** GraphQL reports errors with HTTP 200. Anything not found is null in the result. */
  async query<T>(repo: string, query: string, variables: object, reply: z.ZodType<T>): Promise<T> {
    const params = { query, variables };
    const request = { route: `POST ${this.transport.graphqlUrl}`, params, reply: answerSchema };
    const { data, errors } = (await this.#send(repo, request)).data;
    const failure = errors.find(({ type }) => type !== "NOT_FOUND");
    if (!failure) return reply.parse(data);
    const message = `GitHub refused a GraphQL query: ${failure.message}`;
    throw failure.type === "RATE_LIMITED" || TOO_QUICK.test(failure.message)
      ? new RateLimitError(message, UNSTATED_WAIT_MS)
      : new QueryRefusedError(message);
  }

  async #send<T>(repo: string, request: GitHubRequest<T>): Promise<GitHubResponse<T>> {
    const { auth, signal } = this;
    const credential = await auth.credentialFor(repo, signal);
    try {
      return await this.#sendWith(credential, request);
    } catch (error) {
      // A request rejected with 401 had no effect, so even a POST is safe to send again.
      const renewed = error instanceof CredentialsError && (await auth.replace(repo, credential, signal));
      if (!renewed) throw error;
      return this.#sendWith(renewed, request);
    }
  }

  /** Keeps to one token while it is new, since its replacement would be newer still. */
  #sendWith<T>(credential: Credential, request: GitHubRequest<T>): Promise<GitHubResponse<T>> {
    const { transport, signal } = this;
    const isNew = transport.clock.estimate() - (credential.issuedAt ?? 0) < NEW_TOKEN_MS;
    const mayBeTooNew = (error: unknown): boolean => isNew && isDenied(error);
    return retryWhileTokenIsNew(() => transport.send(credential, request, signal), mayBeTooNew, signal);
  }
}
