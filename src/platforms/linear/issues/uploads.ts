import { CredentialsError, PermanentError } from "../../../common/errors.js";
import { readWhole } from "../../bodies.js";
import { withDeadline } from "../api/deadline.js";
import { isClientError, networkProblem, rateLimitError, waitAfter } from "../api/errors.js";
import { withToken } from "../api/tokens.js";
import type { LinearContext } from "../context.js";

const UPLOADS = "https://uploads.linear.app";
const TIMEOUT_MS = 60_000;

export async function fetchUpload(
  context: LinearContext,
  address: string,
  maxBytes: number,
): Promise<Buffer | null> {
  const { apiUrl, apiKey = "", oauth } = context.config;
  const url = uploadAt(address, apiUrl);
  if (!url) return null;
  const using = (authorization: string): Promise<Buffer> =>
    withDeadline(TIMEOUT_MS, context.signal, (limited) => download(url, authorization, maxBytes, limited));
  if (apiKey || !oauth) return using(apiKey);
  return withToken({ ...context, oauth, timeoutMs: TIMEOUT_MS }, (token) => using(`Bearer ${token}`));
}

/** Null unless the URL is an upload. Anyone can put a URL in an issue, and it must not reach the API with our key. */
export function uploadAt(address: string, apiUrl: string): URL | null {
  const url = URL.parse(address);
  if (!url || url.username || url.password || url.protocol === "blob:") return null;
  const besideApi = url.origin === new URL(apiUrl).origin && url.pathname.startsWith("/uploads/");
  return url.origin === UPLOADS || besideApi ? url : null;
}

async function download(
  url: URL,
  authorization: string,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Buffer> {
  const response = await fetch(url, { headers: { authorization }, redirect: "manual", signal }).catch(
    (error: unknown) => {
      signal.throwIfAborted();
      const problem = networkProblem(error).replaceAll(authorization.trim(), "[credential]");
      throw new Error(`Could not reach Linear for a file: ${problem}`);
    },
  );
  if (!response.ok) {
    await response.body?.cancel();
    throw failureOf(response);
  }
  return readWhole(response.body ?? [], maxBytes);
}

function failureOf({ status, headers }: Response): Error {
  if (status === 429) return rateLimitError(waitAfter(headers));
  if (status === 401)
    return new CredentialsError(
      "Linear refused the credentials for a file. Check linear.apiKey or linear.oauth.",
    );
  if (status < 400)
    return new PermanentError("The file's address redirects elsewhere, which is not followed.");
  const description = `Linear answered a request for a file with HTTP ${status}.`;
  return isClientError(status) ? new PermanentError(description) : new Error(description);
}
