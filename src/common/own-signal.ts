/**
 * Lends a signal that follows `lasting` and is forgotten afterwards. In Node 20, each `AbortSignal.any` leaves a
 * trace on its sources for as long as they live, so a signal that lasts as long as the service must not be one.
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
