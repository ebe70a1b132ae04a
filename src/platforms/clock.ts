import type { TrackerName } from "../dispatch/model/issue.js";
import type { SharedState } from "../store/shared-state.js";

/** A `Date` header has whole seconds. */
const PRECISION_MS = 1000;
/** How often the clock offset is written to Redis, or read from it. */
const FRESH_MS = 60_000;

/**
 * A tracker's clock, so that its timestamps are never compared with this machine's. The `Date` header of each
 * response sets it, and the monotonic clock advances it. Processes that make no requests, such as a web node,
 * read it from Redis as an offset from Redis's clock.
 */
export class TrackerClock {
  #origin = Date.now() - performance.now();
  #freshUntil = -Infinity;
  #sharedUntil = -Infinity;
  readonly #key: string;

  constructor(
    tracker: TrackerName,
    private readonly shared: SharedState,
  ) {
    this.#key = `clock:${tracker}`;
  }

  /** Epoch milliseconds. */
  async now(): Promise<number> {
    if (performance.now() > this.#freshUntil) {
      const [lead, storeTime] = await Promise.all([this.shared.get(this.#key), this.shared.time()]);
      if (lead !== null) this.#origin = storeTime + Number(lead) - performance.now();
      this.#freshUntil = lead === null ? -Infinity : performance.now() + FRESH_MS;
    }
    return this.estimate();
  }

  /** Like `now`, without asking Redis. */
  estimate(): number {
    return Math.round(this.#origin + performance.now());
  }

  /** Takes a reply's `Date` header. `sentAt` is `performance.now()` from before the request. */
  async observe(date: string | null | undefined, sentAt: number): Promise<void> {
    const said = Date.parse(date ?? "");
    if (Number.isNaN(said)) return;
    const now = performance.now();
    // The header has whole seconds, so keep the current estimate if it is consistent with the header.
    const agrees = this.#origin + now >= said && this.#origin + sentAt < said + PRECISION_MS;
    if (!agrees) this.#origin = said - now;
    this.#freshUntil = now + FRESH_MS;
    if (agrees && now < this.#sharedUntil) return;
    this.#sharedUntil = now + FRESH_MS;
    const storeTime = await this.shared.time();
    await this.shared.set(this.#key, String(this.estimate() - storeTime));
  }
}

/** Milliseconds until `epochMs`, counted from the response's `Date` header if it has one. */
export function untilTime(epochMs: number, date: string | null | undefined): number {
  return epochMs - (Date.parse(date ?? "") || Date.now());
}
