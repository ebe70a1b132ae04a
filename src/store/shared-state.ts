interface RateWindow {
  limit: number;
  perMs: number;
}

/** The state that a platform adapter shares with other nodes. */
export interface SharedState {
  get(key: string): Promise<string | null>;
  /** Without `ttlMs` the value never expires. */
  set(key: string, value: string, ttlMs?: number): Promise<void>;
  /** Epoch milliseconds on Redis's clock, which all nodes share. */
  time(): Promise<number>;
  /**
   * Takes a slot in every window, or takes none and throws a `RateLimitError` with the time to wait. Repeating a call
   * with the same `taker` takes no further slot.
   */
  takeSlot(name: string, windows: readonly RateWindow[], taker?: string): Promise<void>;
  /** Runs `action` while no other node runs one under the same name. */
  exclusively<T>(name: string, signal: AbortSignal, action: () => Promise<T>): Promise<T>;
}
