interface RequestOptions {
  method?: "POST" | "DELETE";
  body?: object;
  signal?: AbortSignal;
  /** Makes the request safe to repeat. */
  key?: string;
}

/** The CSRF token's key in localStorage, which all tabs share but, unlike cookies, the host's other ports do not. */
export const CSRF_KEY = "countersign-csrf";
/** The event that the window gets when the session has ended. */
export const SIGNED_OUT = "countersign-signed-out";

class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The address is relative, so that a proxy may serve it all under a path. */
export async function request<Reply>(path: string, options: RequestOptions = {}): Promise<Reply> {
  const { method, body, signal, key } = options;
  // Read each time, since another tab may have signed in again.
  const csrfToken = localStorage.getItem(CSRF_KEY);
  const response = await fetch(`api/v1/${path}`, {
    method,
    signal,
    headers: {
      ...(body && { "content-type": "application/json" }),
      ...(csrfToken && { "x-csrf-token": csrfToken }),
      ...(key && { "idempotency-key": key }),
    },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return (await response.json()) as Reply;
  const isOurs = response.headers.get("content-type")?.includes("json");
  const { error } = isOurs ? ((await response.json()) as { error?: string }) : {};
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  throw new ApiError(response.status, error ?? `The service answered ${response.status}.`);
}

export async function signOut(): Promise<void> {
  await request("session", { method: "DELETE" });
  localStorage.removeItem(CSRF_KEY);
  dispatchEvent(new Event(SIGNED_OUT));
}

/** Null if no answer came. */
export function statusOf(error: unknown): number | null {
  return error instanceof ApiError ? error.status : null;
}

export function problemOf(error: unknown): string {
  return error instanceof ApiError
    ? error.message
    : "The service cannot be reached. Check that it is running.";
}
