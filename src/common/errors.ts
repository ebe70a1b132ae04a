/** The operator's config, arguments or machine need fixing. The message names the cause and the fix. */
export class SetupError extends Error {
  override name = "SetupError";
}

/** Retrying cannot help. Any other error from an outside service is assumed to be transient. */
export class PermanentError extends Error {
  override name = "PermanentError";
}

/** Permanent until the operator replaces the credential, so jobs that must not be lost keep retrying. */
export class CredentialsError extends PermanentError {
  override name = "CredentialsError";
}

/** A host is down, unreachable or not answering. Callers retry for as long as the outage lasts. */
export class OutageError extends Error {
  override name = "OutageError";

  constructor(
    message: string,
    /** What people call the host. */
    readonly host: string,
  ) {
    super(message);
  }
}

/** A rate limit. Waiting it out does not count as a failed try. */
export class RateLimitError extends Error {
  override name = "RateLimitError";

  constructor(
    message: string,
    readonly retryAfterMs: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether this is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** The command or its work failed. The exit code is 1. */
export class CommandFailed extends Error {
  override name = "CommandFailed";
}
