export interface RateWindow {
  limit: number;
  perMs: number;
}

/** The little that an adapter must share with the other nodes. */
export interface SharedState {
  get(key: string): Promise<string | null>;
  /** Without `ttlMs` the value is kept for good. */
  set(key: string, value: string, ttlMs?: number): Promise<void>;
  /** Epoch milliseconds on the one clock that all nodes can read. */
  time(): Promise<number>;
  /** Takes one slot from every window, or none and throws a `RateLimitError` that says when one is free. A `taker` gets the same slot again. */
  takeSlot(name: string, windows: readonly RateWindow[], taker?: string): Promise<void>;
  /** Runs `action` while no other node runs one under the same name. */
  exclusively<T>(name: string, signal: AbortSignal, action: () => Promise<T>): Promise<T>;
}
