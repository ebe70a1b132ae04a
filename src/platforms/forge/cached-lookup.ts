import { addAbortListener } from "node:events";
import { LRUCache } from "lru-cache";

/**
 * Caches successful lookups, by default for ever. Concurrent callers share one lookup, so a caller's `signal`
 * ends only that caller's wait. With `fresh`, the cached value is replaced.
 */
export function cachedLookup<T extends object>(
  lookUp: (key: string) => Promise<T>,
  ttlMs?: number,
): (key: string, signal: AbortSignal, options?: { fresh: boolean }) => Promise<T> {
  const cache = new LRUCache<string, T>({
    max: 1000,
    ttl: ttlMs,
    ignoreFetchAbort: true,
    fetchMethod: lookUp,
  });
  return async (key, signal, options) => {
    signal.throwIfAborted();
    return untilAborted(cache.forceFetch(key, { forceRefresh: options?.fresh }), signal);
  };
}

function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    promise.finally(() => listener[Symbol.dispose]()).then(resolve, reject);
  });
}
