import { z } from "zod";
import { CredentialsError, messageOf, OutageError, RateLimitError } from "../../../common/errors.js";
import { untilTime } from "../../clock.js";
import { RejectedError } from "../../forge/rejections.js";

const httpErrorSchema = z.object({
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.string().optional()) }),
});
type Response = z.infer<typeof httpErrorSchema>["response"];

export const UNSTATED_WAIT_MS = 60_000;
/** GitHub's limit on creating content, which it may report as a failed validation. */
export const TOO_QUICK = /was submitted too quickly/;
const LEAST_WAIT_MS = 1000;
const LONGEST_REASON = 500;

/** A 409. The same request may succeed later. */
export class ConflictError extends Error {}

/** GraphQL answered with an error other than a rate limit. */
export class QueryRefusedError extends Error {}

const REMEDIES: Record<number, string> = {
  403: "Check the permissions of the token or App.",
  404: "Check that it exists, and that the token or the App's installation covers the repo. A transferred repo needs both from its new owner.",
};

export function responseOf(error: unknown): Response | undefined {
  return httpErrorSchema.safeParse(error).data?.response;
}

/** Maps Octokit's error to ours. The original is not kept as a cause, because it holds the request's headers. */
export function classify(error: unknown, request: string, token: string): Error {
  const reason = messageOf(error).replaceAll(token, "[token]").slice(0, LONGEST_REASON);
  const response = responseOf(error);
  if (!response) return new OutageError(`GitHub did not answer ${request}: ${reason}`, "GitHub");

  const { status } = response;
  const message = `GitHub answered ${request} with ${status}: ${reason}`;
  if (isRateLimit(response, reason))
    return new RateLimitError(message, Math.max(waitOf(response), LEAST_WAIT_MS));
  // GitHub's API answers in JSON. A web page comes from a proxy in front of it, or from its own maintenance.
  const isPage = response.headers["content-type"]?.includes("html") ?? false;
  if (isPage)
    return new OutageError(`A web page with status ${status} came in answer to ${request}.`, "GitHub");
  if (status >= 500 || status === 408) return new OutageError(message, "GitHub");
  if (status === 409) return new ConflictError(message);
  if (status === 401) return new CredentialsError(`${message}. Check github.token or github.app.`);
  return new RejectedError(status in REMEDIES ? `${message}. ${REMEDIES[status]}` : message, status);
}

/** Whether GitHub answered 401, or a 403 that is no rate limit. */
export function isDenied(error: unknown): boolean {
  return error instanceof CredentialsError || (error instanceof RejectedError && error.status === 403);
}

function isRateLimit({ status, headers }: Response, reason: string): boolean {
  if (status === 429 || TOO_QUICK.test(reason)) return true;
  if (status !== 403) return false;
  return (
    "retry-after" in headers || headers["x-ratelimit-remaining"] === "0" || /secondary rate/i.test(reason)
  );
}

function waitOf({ headers }: Response): number {
  const seconds = Number(headers["retry-after"]);
  if (Number.isFinite(seconds)) return seconds * 1000;
  // Every reply names a reset, but it applies only once the quota is used up.
  const reset = Number(headers["x-ratelimit-reset"]);
  if (headers["x-ratelimit-remaining"] === "0" && Number.isFinite(reset))
    return untilTime(reset * 1000, headers.date);
  return UNSTATED_WAIT_MS;
}
