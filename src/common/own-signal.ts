/**
 * Calls `use` with a short-lived signal that aborts with `lasting`. In Node 20, `AbortSignal.any` leaks memory on its
 * sources for as long as they live, so a long-lived signal must not be passed to it.
 */
export async function withOwnSignal<T>(
  lasting: AbortSignal,
  use: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const own = new AbortController();
  const follow = (): void => own.abort(lasting.reason);
  if (lasting.aborted) follow();
  lasting.addEventListener("abort", follow);
  try {
    return await use(own.signal);
  } finally {
    lasting.removeEventListener("abort", follow);
  }
}
