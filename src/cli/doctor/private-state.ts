import { keyedLimit } from "../../common/keyed-limit.js";
import type { SharedState } from "../../store/shared-state.js";

/** State that no node shares. With it, credentials are tried afresh, and without Redis. */
export function privateState(): SharedState {
  const values = new Map<string, { value: string; until: number }>();
  const oneAtATime = keyedLimit(1);
  return {
    async get(key) {
      const entry = values.get(key);
      return entry && entry.until > Date.now() ? entry.value : null;
    },
    set: async (key, value, ttlMs = Infinity) => void values.set(key, { value, until: Date.now() + ttlMs }),
    time: async () => Date.now(),
    takeSlot: () => Promise.reject(new Error("The doctor writes nothing to a tracker.")),
    exclusively: (name, _signal, action) => oneAtATime(name, action),
  };
}
