import { createContext } from "preact";
import { useContext } from "preact/hooks";

interface RequestOptions {
  method?: "POST" | "DELETE";
  body?: object;
  signal?: AbortSignal;
  /** Makes the request safe to repeat. */
  key?: string;
}

interface ApiClient {
  call<Reply>(this: void, path: string, options?: RequestOptions): Promise<Reply>;
  signOut(this: void): Promise<void>;
}

/** The CSRF token's key in localStorage, which all tabs share but, unlike cookies, the host's other ports do not. */
export const CSRF_KEY = "countersign-csrf";

class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The address is relative, so that a proxy may serve it all under a path. */
export async function request<Reply>(
  path: string,
  { method, body, signal, key }: RequestOptions,
): Promise<Reply> {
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
  throw new ApiError(response.status, error ?? `The service answered ${response.status}.`);
}

export function createApi(onSignedOut: () => void): ApiClient {
  async function call<Reply>(path: string, options: RequestOptions = {}): Promise<Reply> {
    try {
      return await request<Reply>(path, options);
    } catch (error) {
      if (statusOf(error) === 401) onSignedOut();
      throw error;
    }
  }
  async function signOut(): Promise<void> {
    await call("session", { method: "DELETE" });
    localStorage.removeItem(CSRF_KEY);
    onSignedOut();
  }
  return { call, signOut };
}

export const ApiContext = createContext<ApiClient | null>(null);

export function useApi(): ApiClient {
  const api = useContext(ApiContext);
  if (!api) throw new Error("Nobody is signed in.");
  return api;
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
