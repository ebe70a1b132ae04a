import { addAbortListener } from "node:events";

export interface Found<T> {
  value: T;
  /** Epoch milliseconds. */
  goodUntil: number;
}

/** Remembers lookups that succeeded. Callers who ask while one is under way share it. */
export class LookupCache<T> {
  readonly #known = new Map<string, Found<T>>();
  readonly #underWay = new Map<string, Promise<T>>();

  constructor(private readonly lookUp: (key: string) => Promise<Found<T>>) {}

  /** `signal` ends this caller's wait, not the lookup, which others may need. */
  async get(key: string, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const known = this.#known.get(key);
    if (known && known.goodUntil > Date.now()) return known.value;
    const lookup = this.#underWay.get(key) ?? this.#start(key);
    return signal ? untilAborted(lookup, signal) : lookup;
  }

  #start(key: string): Promise<T> {
    const lookup = this.lookUp(key)
      .then((found) => {
        this.#known.set(key, found);
        return found.value;
      })
      .finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, lookup);
    return lookup;
  }
}

function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    promise.finally(() => listener[Symbol.dispose]()).then(resolve, reject);
  });
}
