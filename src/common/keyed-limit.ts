import pLimit, { type LimitFunction } from "p-limit";

export type KeyedLimit = <T>(key: string, action: () => Promise<T>) => Promise<T>;

/** Runs at most `concurrency` actions at once for each key, in this process. */
export function keyedLimit(concurrency: number): KeyedLimit {
  const limits = new Map<string, { limit: LimitFunction; users: number }>();
  return async (key, action) => {
    const entry = limits.get(key) ?? { limit: pLimit(concurrency), users: 0 };
    limits.set(key, entry);
    entry.users += 1;
    try {
      return await entry.limit(action);
    } finally {
      entry.users -= 1;
      if (entry.users === 0) limits.delete(key);
    }
  };
}
