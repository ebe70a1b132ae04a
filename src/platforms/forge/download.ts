import type { ResponseBody } from "../bodies.js";
import { RejectedError } from "./rejections.js";

const TIMEOUT_MS = 60_000;
const MOST_REDIRECTS = 5;
const SIGN_IN = /^(?:.*\/user)?\/login$/;

/** The token goes with the first request only. Errors name just the host, as a signed URL is a credential. */
export async function download(first: URL, token: string | null, signal: AbortSignal): Promise<ResponseBody> {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
  let url = first;
  for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
    const headers: Record<string, string> =
      hop === 0 && token !== null ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { headers, redirect: "manual", signal: limited });
    if (response.ok) return response.body ?? [];
    await response.body?.cancel();

    const { status } = response;
    const location = status < 400 && response.headers.get("location");
    const message = `${url.host} answered a download with ${status}.`;
    if (!location)
      throw status >= 500 || status === 429 ? new Error(message) : new RejectedError(message, status);
    url = new URL(location, url);
    if (url.protocol !== "https:" && url.protocol !== first.protocol)
      throw new RejectedError(`${first.host} redirected a download away from HTTPS.`, 403);
    if (url.origin === first.origin && SIGN_IN.test(url.pathname))
      throw new RejectedError(`${first.host} gives this file only to a person who is signed in.`, 403);
  }
  throw new RejectedError(`${first.host} redirected a download more than ${MOST_REDIRECTS} times.`, 404);
}
