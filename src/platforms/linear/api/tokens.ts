import { createHash } from "node:crypto";
import { z } from "zod";
import { CredentialsError, OutageError } from "../../../common/errors.js";
import { parseJson } from "../../bodies.js";
import type { LinearConfig } from "../config.js";
import type { LinearAccess } from "../context.js";
import { withDeadline } from "./deadline.js";
import { isClientError, networkProblem, rateLimitError, waitAfter } from "./errors.js";

// Asking for other scopes revokes the app's existing tokens.
export const SCOPES = "read,write,app:assignable,app:mentionable";
const RENEW_AT_SHARE_OF_LIFE = 0.9;
const grantSchema = z.object({ access_token: z.string().min(1), expires_in: z.number().positive() });

interface TokenOptions extends LinearAccess {
  oauth: NonNullable<LinearConfig["oauth"]>;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Runs `use` with the app's access token, and once more with a new token if Linear rejects that one. */
export async function withToken<T>(options: TokenOptions, use: (token: string) => Promise<T>): Promise<T> {
  const token = await tokenFor(options);
  return use(token).catch(async (error: unknown) => {
    if (!(error instanceof CredentialsError)) throw error;
    return use(await tokenFor(options, token));
  });
}

/** A new token may cancel the one before it, so all nodes share one and only one of them renews it. */
async function tokenFor(options: TokenOptions, refused?: string): Promise<string> {
  const { oauth, shared, log, signal } = options;
  const app = createHash("sha256").update(`${oauth.clientId}:${oauth.clientSecret}`).digest("hex");
  const key = `linear:token:${app}`;

  async function stored(): Promise<string | null> {
    const token = await shared.get(key);
    return token === refused ? null : token;
  }

  async function renewed(): Promise<string> {
    const grant = await requestGrant(options);
    await shared.set(key, grant.access_token, Math.ceil(grant.expires_in * 1000 * RENEW_AT_SHARE_OF_LIFE));
    log.info({ expiresInS: grant.expires_in }, "Fetched a Linear access token");
    return grant.access_token;
  }

  return (await stored()) ?? shared.exclusively(key, signal, async () => (await stored()) ?? renewed());
}

async function requestGrant(options: TokenOptions): Promise<z.infer<typeof grantSchema>> {
  const { oauth, config, timeoutMs, signal } = options;
  const form = new URLSearchParams({
    grant_type: "client_credentials",
    client_id: oauth.clientId,
    client_secret: oauth.clientSecret,
    scope: SCOPES,
  });
  const { status, headers, body } = await withDeadline(timeoutMs, signal, async (limited) => {
    const url = new URL("/oauth/token", config.apiUrl);
    const response = await fetch(url, { method: "POST", body: form, redirect: "error", signal: limited });
    return { status: response.status, headers: response.headers, body: await response.text() };
  }).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new OutageError(`Could not reach Linear for an access token: ${networkProblem(error)}`, "Linear");
  });

  if (status === 429 || (status !== 200 && body.includes("RATELIMITED")))
    throw rateLimitError(waitAfter(headers));
  if (isClientError(status)) {
    throw new CredentialsError(
      `Linear refused an access token with HTTP ${status}. ` +
        "Check linear.oauth.clientId and clientSecret, and that the app has client credentials switched on.",
    );
  }
  const grant = grantSchema.safeParse(parseJson(body));
  if (!grant.success)
    throw new OutageError(`Linear answered with HTTP ${status} and no access token.`, "Linear");
  return grant.data;
}
