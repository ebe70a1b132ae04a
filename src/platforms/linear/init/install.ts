import { SetupError } from "../../../common/errors.js";
import { networkProblem } from "../api/errors.js";
import { SCOPES } from "../api/tokens.js";
import type { LinearConfig } from "../config.js";

const TIMEOUT_MS = 20_000;
/** Nothing needs to listen here: the admin copies the code from the browser's address bar. */
export const CALLBACK_URL = "http://localhost/countersign";
export const INSTALL_GUIDE = '"As an agent app" in docs/trackers.md';

/** Where an admin installs the app as an agent. The scopes are those of the service's own tokens. */
export function installUrl(clientId: string): string {
  const query = new URLSearchParams({
    client_id: clientId,
    redirect_uri: CALLBACK_URL,
    response_type: "code",
  });
  return `https://linear.app/oauth/authorize?${query.toString()}&scope=${SCOPES}&actor=app`;
}

/** Completes the install. The token is dropped, because the service gets its own with the client credentials. */
export async function redeemInstallCode(
  { clientId, clientSecret }: NonNullable<LinearConfig["oauth"]>,
  code: string,
  apiUrl = "https://api.linear.app",
): Promise<void> {
  const body = new URLSearchParams({
    grant_type: "authorization_code",
    code,
    redirect_uri: CALLBACK_URL,
    client_id: clientId,
    client_secret: clientSecret,
  });
  const request = {
    method: "POST",
    body,
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  } as const;
  const response = await fetch(new URL("/oauth/token", apiUrl), request).catch((error: unknown) => {
    throw new SetupError(`Could not reach Linear: ${networkProblem(error)}.`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new SetupError(`Linear refused the code with HTTP ${response.status}.`);
}
