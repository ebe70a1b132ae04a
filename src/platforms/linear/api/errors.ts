import { LinearError } from "@linear/sdk";
import { z } from "zod";
import {
  CredentialsError,
  messageOf,
  OutageError,
  PermanentError,
  RateLimitError,
} from "../../../common/errors.js";
import { untilTime } from "../../clock.js";

const LONGEST_MESSAGE = 300;
const DEFAULT_WAIT_MS = 60_000;
const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 3_600_000;
const TRANSIENT_TYPES = ["internal error", "network error", "lock timeout"];
const PERMANENT_TYPES = [
  "forbidden",
  "feature not accessible",
  "graphql error",
  "usage limit exceeded",
  "user error",
];

/** Linear refused the input. A repeated client id is one such refusal. */
export class InputError extends PermanentError {}
class NotFoundError extends InputError {}

const graphqlErrorSchema = z.object({
  message: z.string().default(""),
  extensions: z
    .object({
      type: z.string().default(""),
      code: z.string().default(""),
      userError: z.boolean().nullish(),
      userPresentableMessage: z.string().nullish(),
    })
    .prefault({}),
});
const responseSchema = z.object({
  status: z.number(),
  headers: z.instanceof(Headers),
  errors: z.array(graphqlErrorSchema).catch([]),
});

/** Builds a new error with no `cause`, because the SDK's own errors hold the request's variables. */
export function classify(error: unknown, operation: string, credential: string): Error {
  const response = responseSchema.safeParse(error instanceof LinearError ? error.raw?.response : null).data;
  if (!response)
    return new OutageError(
      `Could not reach Linear for ${operation}: ${scrub(networkProblem(error), credential)}`,
      "Linear",
    );

  const { status, headers, errors } = response;
  if (status === 429 || errors.some(({ extensions }) => extensions.code === "RATELIMITED")) {
    return rateLimitError(waitAfter(headers));
  }
  // Linear's API answers in JSON. A web page comes from a proxy in front of it.
  if (headers.get("content-type")?.includes("html"))
    return new OutageError(`A web page with status ${status} came in answer to ${operation}.`, "Linear");

  const { message, extensions } = errors[0] ?? graphqlErrorSchema.parse({});
  if (status === 401 || extensions.code === "AUTHENTICATION_ERROR") {
    return new CredentialsError("Linear refused the credentials. Check linear.apiKey or linear.oauth.");
  }
  const said = scrub(extensions.userPresentableMessage ?? message, credential);
  const description = `Linear answered ${operation} with HTTP ${status}${said && `: ${said}`}`;
  if (status >= 500 || TRANSIENT_TYPES.includes(extensions.type))
    return new OutageError(description, "Linear");
  if (/entity not found/i.test(message)) return new NotFoundError(description);
  if (extensions.type === "invalid input") return new InputError(description);
  const permanent =
    isClientError(status) || extensions.userError || PERMANENT_TYPES.includes(extensions.type);
  return permanent ? new PermanentError(description) : new Error(description);
}

export function isClientError(status: number): boolean {
  return status >= 400 && status < 500 && status !== 408;
}

export function rateLimitError(waitMs: number): RateLimitError {
  return new RateLimitError("Linear's rate limit is used up.", waitMs);
}

export function waitAfter(headers: Headers): number {
  const resets = ["requests", "complexity", "endpoint-requests"]
    .filter((quota) => headers.get(`x-ratelimit-${quota}-remaining`) === "0")
    .map((quota) => untilTime(Number(headers.get(`x-ratelimit-${quota}-reset`) ?? NaN), headers.get("date")));
  const waits = [Number(headers.get("retry-after") ?? NaN) * 1000, ...resets].filter(Number.isFinite);
  if (waits.length === 0) return DEFAULT_WAIT_MS;
  return Math.ceil(Math.min(Math.max(...waits, SHORTEST_WAIT_MS), LONGEST_WAIT_MS));
}

/** Resolves to null if the entity does not exist. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof NotFoundError) return null;
    throw error;
  }
}

/** `fetch` says only "fetch failed", and keeps the reason in the cause. */
export function networkProblem(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}

/** Removes secrets from an error: GraphQL quotes an invalid variable, and `fetch` quotes an invalid header. */
function scrub(message: string, credential: string): string {
  return message
    .replace(/(got invalid value).*/s, "$1")
    .replaceAll(credential.trim(), "[credential]")
    .slice(0, LONGEST_MESSAGE);
}
