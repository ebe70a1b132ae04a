import { z } from "zod";
import type { SharedState } from "../../../store/shared-state.js";
import type { TrackerClock } from "../../clock.js";
import { splitRepo } from "../names.js";
import type { Credential, GitHubRequest } from "./transport.js";

/** A token this close to its expiry is replaced, so that a slow clone or push does not outlive it. */
const TOKEN_MARGIN_MS = 15 * 60_000;

const credentialSchema = z.object({ token: z.string(), quota: z.string() });

/** All nodes share each repo's token, and only one of them renews it. */
export class InstallationTokens {
  constructor(
    private readonly appId: number,
    private readonly requestAsApp: <T>(request: GitHubRequest<T>) => Promise<T>,
    private readonly shared: SharedState,
    private readonly clock: TrackerClock,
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
      reply: z.object({ id: z.number() }),
    });
    const { token, expires_at: expiry } = await this.requestAsApp({
      route: "POST /app/installations/{id}/access_tokens",
      params: { id, repositories: [repo] },
      reply: z.object({ token: z.string(), expires_at: z.iso.datetime({ offset: true }) }),
    });
    const credential = { token, quota: `installation:${id}` };
    await this.shared.set(
      key,
      JSON.stringify(credential),
      Date.parse(expiry) - TOKEN_MARGIN_MS - this.clock.estimate(),
    );
    return credential;
  }
}
