import { z } from "zod";
import { CredentialsError, OutageError, RateLimitError } from "../../../common/errors.js";
import { shorten } from "../../../common/text.js";
import { RejectedError } from "../../forge/rejections.js";

const UNSTATED_WAIT_MS = 60_000;
const LONGEST_REASON = 500;
const REMEDIES: Record<number, string> = {
  403: "Check the token's scopes, and the bot's role in the repo.",
  404: "Check that it exists, and that the bot can see the repo.",
};

const bodySchema = z.object({ message: z.string() });

/** Maps a reply that is no success to one of the errors that callers know how to retry. */
export async function errorOf(response: Response, request: string): Promise<Error> {
  const { status, headers } = response;
  // Gitea has no rate limit, but a proxy in front of it may.
  if (status === 429) {
    const waitMs = Number(headers.get("retry-after")) * 1000 || UNSTATED_WAIT_MS;
    return new RateLimitError(`Gitea answered ${request} with 429.`, waitMs);
  }
  if (headers.get("content-type")?.includes("html"))
    return new OutageError(
      `A web page with status ${status} came in answer to ${request}. Check gitea.url.`,
      "Gitea",
    );
  const body = await response.text();
  const isJson = body !== "" && headers.get("content-type")?.includes("json");
  const reason = isJson ? (bodySchema.safeParse(JSON.parse(body)).data?.message ?? body) : body;
  const message = `Gitea answered ${request} with ${status}: ${shorten(reason.trim(), LONGEST_REASON)}`;
  if (status >= 500 || status === 408) return new OutageError(message, "Gitea");
  if (status === 401) return new CredentialsError(`${message}. Check gitea.token.`);
  return new RejectedError(status in REMEDIES ? `${message}. ${REMEDIES[status]}` : message, status);
}
