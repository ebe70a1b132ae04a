import { createAppAuth } from "@octokit/auth-app";
import { z } from "zod";
import { PermanentError, SetupError } from "../../common/errors.js";
import type { GitHubConfig } from "../../config/config.js";
import { LookupCache, type Found } from "./lookup-cache.js";
import { accountSchema, sameName, splitRepo, type Account } from "./names.js";
import type { Credential, Request, Transport } from "./transport.js";

/** A token this close to its expiry is replaced, so that a slow clone or push does not outlive it. */
const TOKEN_MARGIN_MS = 15 * 60_000;

export interface Identity {
  /** The author shown on our writes. */
  login: string;
  /** Assigning this login dispatches. */
  assignee: string | null;
  /** Mentioning one of these dispatches. */
  botNames: string[];
  is(account: Account): boolean;
}

/** Who we are on GitHub. Nothing is looked up until it is needed. */
export interface Auth {
  identity(signal: AbortSignal): Promise<Identity>;
  credentialFor(repo: string, signal?: AbortSignal): Promise<Credential>;
  /** Drops a credential that GitHub refused, and says whether a fresh one can be had. */
  discard(repo: string, refused: Credential): boolean;
}

export function createAuth({ app, token, assignee }: GitHubConfig, transport: Transport): Auth {
  if (app) return authAsApp(app, assignee ?? null, transport);
  if (token) return authWithToken(token, assignee ?? null, transport);
  throw new SetupError("GitHub needs credentials. Set github.token or github.app.");
}

function authWithToken(token: string, configuredAssignee: string | null, transport: Transport): Auth {
  const credential = { token, quota: "token" };
  const identities = new LookupCache<Identity>(async () => {
    const { data: user } = await transport.send(credential, { route: "GET /user", reply: accountSchema });
    const assignee = configuredAssignee ?? user.login;
    return {
      value: { login: user.login, assignee, botNames: [assignee], is: ({ id }) => id === user.id },
      goodUntil: Infinity,
    };
  });
  return {
    identity: (signal) => identities.get("self", signal),
    credentialFor: () => Promise.resolve(credential),
    discard: () => false,
  };
}

function authAsApp(
  app: NonNullable<GitHubConfig["app"]>,
  assignee: string | null,
  transport: Transport,
): Auth {
  const sign = createAppAuth({ appId: app.id, privateKey: app.privateKey });

  async function askAsApp<T>(request: Request<T>): Promise<T> {
    const { token } = await sign({ type: "app" }).catch(() => {
      throw new PermanentError(
        "github.app.privateKey cannot sign. Set it to the whole text of the App's .pem file.",
      );
    });
    return (await transport.send({ token, quota: "app" }, request)).data;
  }

  async function identify(): Promise<Found<Identity>> {
    const { slug } = await askAsApp({ route: "GET /app", reply: z.object({ slug: z.string() }) });
    // No person can register a login with brackets, so it is as good as an id and saves a request.
    const login = `${slug}[bot]`;
    const botNames = assignee === null || sameName(slug, assignee) ? [slug] : [assignee, slug];
    return {
      value: { login, assignee, botNames, is: (account) => sameName(account.login, login) },
      goodUntil: Infinity,
    };
  }

  // The installation is looked up with each token, because reinstalling the App changes its id.
  async function mintToken(fullName: string): Promise<Found<Credential>> {
    const { owner, repo } = splitRepo(fullName);
    const { id } = await askAsApp({
      route: "GET /repos/{owner}/{repo}/installation",
      params: { owner, repo },
      reply: z.object({ id: z.number() }),
    });
    const { token, expires_at } = await askAsApp({
      route: "POST /app/installations/{id}/access_tokens",
      params: { id, repositories: [repo] },
      reply: z.object({ token: z.string(), expires_at: z.iso.datetime({ offset: true }) }),
    });
    return {
      value: { token, quota: `installation:${id}` },
      goodUntil: Date.parse(expires_at) - TOKEN_MARGIN_MS,
    };
  }

  const identities = new LookupCache(identify);
  const tokens = new LookupCache(mintToken);
  return {
    identity: (signal) => identities.get("self", signal),
    credentialFor: (repo, signal) => tokens.get(repo.toLowerCase(), signal),
    discard(repo, refused) {
      tokens.forget(repo.toLowerCase(), refused);
      return true;
    },
  };
}
