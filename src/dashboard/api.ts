import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Session } from "../http/dashboard/replies.js";

interface Options {
  method?: "POST" | "DELETE";
  body?: object;
  signal?: AbortSignal;
  csrfToken?: string;
}

interface Api {
  call<Reply>(this: void, path: string, options?: Options): Promise<Reply>;
  signOut(this: void): Promise<void>;
}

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
  { method, body, signal, csrfToken }: Options,
): Promise<Reply> {
  const response = await fetch(`api/v1/${path}`, {
    method,
    signal,
    headers: {
      ...(body && { "content-type": "application/json" }),
      ...(csrfToken && { "x-csrf-token": csrfToken }),
    },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return (await response.json()) as Reply;
  const isOurs = response.headers.get("content-type")?.includes("json");
  const { error } = isOurs ? ((await response.json()) as { error?: string }) : {};
  throw new ApiError(response.status, error ?? `The service answered ${response.status}.`);
}

export function createApi({ csrfToken }: Session, onSignedOut: () => void): Api {
  async function call<Reply>(path: string, options: Options = {}): Promise<Reply> {
    try {
      return await request<Reply>(path, { ...options, csrfToken });
    } catch (error) {
      if (statusOf(error) === 401) onSignedOut();
      throw error;
    }
  }
  return { call, signOut: () => call("session", { method: "DELETE" }).then(onSignedOut) };
}

export const ApiContext = createContext<Api | null>(null);

export function useApi(): Api {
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
