import { z } from "zod";
import { retryWhileTokenIsNew } from "../../../common/new-token-retry.js";
import type { SharedState } from "../../../store/shared-state.js";
import { splitRepo } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { isDenied } from "./errors.js";
import type { Credential, GitHubRequest, Transport } from "./transport.js";

/** A token this close to its expiry is replaced, so that a slow clone or push does not outlive it. */
const TOKEN_MARGIN_MS = 15 * 60_000;

const credentialSchema = z.object({ token: z.string(), quota: z.string(), issuedAt: z.number().optional() });
const tokenSchema = z.object({ token: z.string(), expires_at: z.iso.datetime({ offset: true }) });
const idSchema = z.object({ id: z.number() });

/** All nodes share each repo's token, and only one of them renews it. */
export class InstallationTokens {
  constructor(
    private readonly appId: number,
    private readonly requestAsApp: <T>(request: GitHubRequest<T>) => Promise<T>,
    private readonly shared: SharedState,
    private readonly transport: Transport,
  ) {}

  /** Never returns the stored token if that is the `refused` one. */
  async get(repo: string, signal = new AbortController().signal, refused?: Credential): Promise<Credential> {
    const key = `github:token:${this.appId}:${repo.toLowerCase()}`;
    const storedOrNew = async (): Promise<Credential> =>
      (await this.#stored(key, refused)) ?? this.#mint(key, repo);
    return (await this.#stored(key, refused)) ?? this.shared.exclusively(key, signal, storedOrNew);
  }

  async #stored(key: string, refused?: Credential): Promise<Credential | null> {
    const json = await this.shared.get(key);
    if (json === null) return null;
    const credential = credentialSchema.parse(JSON.parse(json));
    return credential.token === refused?.token ? null : credential;
  }

  // The installation is looked up with each token, because reinstalling the App changes its id.
  async #mint(key: string, fullName: string): Promise<Credential> {
    const { owner, repo } = splitRepo(fullName);
    const { id } = await this.requestAsApp({
      route: "GET /repos/{owner}/{repo}/installation",
      params: { owner, repo },
      reply: idSchema,
    });
    const { token, expires_at: expiry } =
      (await nullOnStatus([422], this.#requestToken(id, { repositories: [repo] }))) ??
      (await this.#requestToken(id, { repository_ids: [await this.#idOfRenamed(id, fullName)] }));
    const credential = { token, quota: `installation:${id}`, issuedAt: this.transport.clock.estimate() };
    await this.shared.set(
      key,
      JSON.stringify(credential),
      Date.parse(expiry) - TOKEN_MARGIN_MS - credential.issuedAt,
    );
    return credential;
  }

  /** A token cannot be narrowed to a repo's old name. A token that reads only metadata follows that name to the id. */
  async #idOfRenamed(installation: number, fullName: string): Promise<number> {
    const { token } = await this.#requestToken(installation, { permissions: { metadata: "read" } });
    const request = { route: "GET /repos/{owner}/{repo}", params: splitRepo(fullName), reply: idSchema };
    const { data } = await retryWhileTokenIsNew(
      () => this.transport.send({ token, quota: `installation:${installation}` }, request),
      isDenied,
    );
    return data.id;
  }

  #requestToken(id: number, narrowing: object): Promise<z.infer<typeof tokenSchema>> {
    const route = "POST /app/installations/{id}/access_tokens";
    return this.requestAsApp({ route, params: { id, ...narrowing }, reply: tokenSchema });
  }
}
