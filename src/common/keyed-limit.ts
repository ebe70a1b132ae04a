import { addAbortListener } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";

/** An abort of `signal` ends the wait at once, but not an action that has started. */
export type KeyedLimit = <T>(key: string, action: () => Promise<T>, signal?: AbortSignal) => Promise<T>;

/** Runs at most `concurrency` actions at once for each key, in this process. */
export function keyedLimit(concurrency: number): KeyedLimit {
  const limits = new Map<string, { limit: LimitFunction; users: number }>();
  return (key, action, signal) =>
    new Promise((resolve, reject) => {
      const entry = limits.get(key) ?? { limit: pLimit(concurrency), users: 0 };
      limits.set(key, entry);
      entry.users += 1;
      const waiting = signal && addAbortListener(signal, () => reject(signal.reason));
      entry
        .limit(() => {
          waiting?.[Symbol.dispose]();
          signal?.throwIfAborted();
          return action();
        })
        .finally(() => {
          entry.users -= 1;
          if (entry.users === 0) limits.delete(key);
        })
        .then(resolve, reject);
    });
}
