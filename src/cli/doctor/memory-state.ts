import { LRUCache } from "lru-cache";
import { keyedLimit } from "../../common/keyed-limit.js";
import type { SharedState } from "../../store/shared-state.js";

/** An in-memory `SharedState`, so that credentials are tested without Redis and without cached tokens. */
export function createMemoryState(): SharedState {
  const values = new LRUCache<string, string>({ max: 1000 });
  const oneAtATime = keyedLimit(1);
  return {
    get: async (key) => values.get(key) ?? null,
    set: async (key, value, ttl) => void values.set(key, value, { ttl }),
    time: async () => Date.now(),
    takeSlot: () => Promise.reject(new Error("The doctor writes nothing to a tracker.")),
    exclusively: (name, _signal, action) => oneAtATime(name, action),
  };
}
