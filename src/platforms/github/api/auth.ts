import { createAppAuth } from "@octokit/auth-app";
import { z } from "zod";
import { CredentialsError, PermanentError, SetupError } from "../../../common/errors.js";
import type { SharedState } from "../../../store/shared-state.js";
import { cachedLookup } from "../../forge/cached-lookup.js";
import { sameName } from "../../forge/names.js";
import type { GitHubConfig } from "../config.js";
import { type GitHubUser, userSchema } from "../names.js";
import { InstallationTokens } from "./installation-tokens.js";
import type { Credential, GitHubRequest, Transport } from "./transport.js";

export interface Identity {
  /** The author shown on our writes. */
  login: string;
  /** Known for a token. An App's takes another request. */
  userId?: number;
  /** Assigning this login dispatches. */
  assignee: string | null;
  /** Mentioning one of these dispatches. */
  botNames: string[];
  is(account: GitHubUser): boolean;
}

/** Who we are on GitHub. Nothing is looked up until it is needed. */
export interface Auth {
  identity(signal: AbortSignal): Promise<Identity>;
  credentialFor(repo: string, signal?: AbortSignal): Promise<Credential>;
  /** A replacement for a credential that GitHub rejected, or null if there is none. */
  replace(repo: string, refused: Credential, signal?: AbortSignal): Promise<Credential | null>;
}

export function createAuth(
  { app, token, assignee }: GitHubConfig,
  transport: Transport,
  shared: SharedState,
): Auth {
  if (app) return authAsApp(app, assignee ?? null, transport, shared);
  if (token) return authWithToken(token, assignee ?? null, transport);
  throw new SetupError("GitHub needs credentials. Set github.token or github.app.");
}

function authWithToken(token: string, configuredAssignee: string | null, transport: Transport): Auth {
  const credential = { token, quota: "token" };
  const identity = cachedLookup<Identity>(async () => {
    const { data: user } = await transport.send(credential, { route: "GET /user", reply: userSchema });
    const assignee = configuredAssignee ?? user.login;
    return {
      login: user.login,
      userId: user.id,
      assignee,
      botNames: [assignee],
      is: ({ id }) => id === user.id,
    };
  });
  return {
    identity: (signal) => identity("self", signal),
    credentialFor: () => Promise.resolve(credential),
    replace: () => Promise.resolve(null),
  };
}

function authAsApp(
  app: NonNullable<GitHubConfig["app"]>,
  assignee: string | null,
  transport: Transport,
  shared: SharedState,
): Auth {
  const { clock } = transport;

  /** GitHub rejects a JWT dated by a wrong clock. The rejection carries the right time, so retry with that. */
  async function requestAsApp<T>(request: GitHubRequest<T>): Promise<T> {
    const leadS = Math.round(((await clock.now()) - Date.now()) / 1000);
    try {
      return await requestWithClockOffset(request, leadS);
    } catch (error) {
      const trueLeadS = Math.round((clock.estimate() - Date.now()) / 1000);
      if (!(error instanceof CredentialsError) || Math.abs(trueLeadS - leadS) <= 1) throw error;
      return requestWithClockOffset(request, trueLeadS);
    }
  }

  async function requestWithClockOffset<T>(request: GitHubRequest<T>, timeDifference: number): Promise<T> {
    const sign = createAppAuth({ appId: app.id, privateKey: app.privateKey, timeDifference });
    const { token } = await sign({ type: "app" }).catch(() => {
      throw new PermanentError(
        "github.app.privateKey cannot sign. Set it to the whole text of the App's .pem file.",
      );
    });
    return (await transport.send({ token, quota: "app" }, request)).data;
  }

  async function identify(): Promise<Identity> {
    const { slug } = await requestAsApp({ route: "GET /app", reply: z.object({ slug: z.string() }) });
    // No person can register a login with brackets, so it identifies the App without a request for its id.
    const login = `${slug}[bot]`;
    const botNames = assignee === null || sameName(slug, assignee) ? [slug] : [assignee, slug];
    return { login, assignee, botNames, is: (account) => sameName(account.login, login) };
  }

  const identity = cachedLookup(identify);
  const tokens = new InstallationTokens(app.id, requestAsApp, shared, transport);
  return {
    identity: (signal) => identity("self", signal),
    credentialFor: (repo, signal) => tokens.get(repo, signal),
    replace: (repo, refused, signal) => tokens.get(repo, signal, refused),
  };
}
