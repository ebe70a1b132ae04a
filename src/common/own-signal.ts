/**
 * Calls `use` with a short-lived signal that aborts with `longLived`. In Node 20, `AbortSignal.any` leaks memory on its
 * sources for as long as they live, so a long-lived signal must not be passed to it.
 */
export async function withOwnSignal<T>(
  longLived: AbortSignal,
  use: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const own = new AbortController();
  const follow = (): void => own.abort(longLived.reason);
  if (longLived.aborted) follow();
  longLived.addEventListener("abort", follow);
  try {
    return await use(own.signal);
  } finally {
    longLived.removeEventListener("abort", follow);
  }
}
