import pLimit, { type LimitFunction } from "p-limit";

export type KeyedLimit = <T>(key: string, action: () => Promise<T>) => Promise<T>;

/** Runs at most `concurrency` actions at once for each key, in this process. */
export function keyedLimit(concurrency: number): KeyedLimit {
  const lanes = new Map<string, { limit: LimitFunction; users: number }>();
  return async (key, action) => {
    const lane = lanes.get(key) ?? { limit: pLimit(concurrency), users: 0 };
    lanes.set(key, lane);
    lane.users += 1;
    try {
      return await lane.limit(action);
    } finally {
      lane.users -= 1;
      if (lane.users === 0) lanes.delete(key);
    }
  };
}
