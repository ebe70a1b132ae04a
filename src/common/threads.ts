import { SHARE_ENV } from "node:worker_threads";
import pLimit from "p-limit";
import type { Piscina } from "piscina";
import { hasCode } from "./errors.js";

const MOST_THREADS = 4;
/** A task that has run this long is likely to take much longer, and others should not wait for it. */
const SLOW_MS = 500;
const IDLE_MS = 30_000;
/** V8's default is three times this, and each busy thread would fill it. */
const YOUNG_HEAP_MB = 16;
const FROM_SOURCE = import.meta.url.endsWith(".ts");

/** A task was stopped at a limit. The message completes a sentence about it, such as "took more than 2 s". */
export class OverLimitError extends Error {
  override name = "OverLimitError";
}

type ThreadTask = (input: never) => unknown;

/**
 * Runs the exports of one module on worker threads, so that no input can hold up the event loop. Threads start
 * when they are needed and end when idle. Inputs and results are copied, so they must be plain data.
 */
export class Threads<Exports extends Record<keyof Exports, ThreadTask>> {
  /** Tasks queue here, outside their time limit. To save memory, quick tasks share a thread; each slow one adds one. */
  readonly #turn = pLimit(1);
  #slowTasks = 0;
  #pool: Promise<Piscina> | undefined;

  /** `module` is named as in an import, with `.js`. */
  constructor(
    private readonly module: URL,
    private readonly heapMb: number,
  ) {}

  /** Rejects with an `OverLimitError` if the task runs out of time, memory or stack. */
  run<Name extends keyof Exports & string>(
    name: Name,
    input: Parameters<Exports[Name]>[0],
    { limitMs, signal }: { limitMs: number; signal?: AbortSignal },
  ): Promise<Awaited<ReturnType<Exports[Name]>>> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const stop = new AbortController();
      const cancel = (): void => {
        stop.abort();
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", cancel);
      void this.#turn(() => this.#runNow(name, input, limitMs, stop.signal))
        .then((result) => resolve(result as Awaited<ReturnType<Exports[Name]>>), reject)
        .finally(() => signal?.removeEventListener("abort", cancel));
    });
  }

  async #runNow(name: string, input: unknown, limitMs: number, stopped: AbortSignal): Promise<unknown> {
    const pool = await (this.#pool ??= this.#start());
    const filename = FROM_SOURCE ? this.module.href.replace(/\.js$/, ".ts") : this.module.href;
    const late = AbortSignal.timeout(limitMs);
    let isSlow = false;
    const watch = setTimeout(() => {
      isSlow = true;
      this.#countSlow(1);
    }, SLOW_MS);
    try {
      return await pool.run(input, { filename, name, signal: AbortSignal.any([stopped, late]) });
    } catch (cause) {
      if (late.aborted) throw new OverLimitError(`took more than ${limitMs / 1000} s`, { cause });
      if (cause instanceof RangeError || hasCode(cause, "ERR_WORKER_OUT_OF_MEMORY"))
        throw new OverLimitError("needed too much memory", { cause });
      throw cause;
    } finally {
      clearTimeout(watch);
      if (isSlow) this.#countSlow(-1);
    }
  }

  #countSlow(change: number): void {
    this.#slowTasks += change;
    this.#turn.concurrency = Math.min(MOST_THREADS, 1 + this.#slowTasks);
  }

  async #start(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    const loader = new URL("../../scripts/register-tsx.js", import.meta.url);
    const pool = new Piscina({
      execArgv: FROM_SOURCE ? ["--import", loader.href] : [],
      minThreads: 0,
      maxThreads: MOST_THREADS,
      env: SHARE_ENV,
      idleTimeout: IDLE_MS,
      resourceLimits: { maxOldGenerationSizeMb: this.heapMb, maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
      // Otherwise an idle thread is blocked, and cannot reap the processes that it started.
      atomics: "disabled",
      recordTiming: false,
    });
    // Only a thread without a task is reported here, and the pool replaces it.
    return pool.on("error", (error: Error) => process.emitWarning(error));
  }
}
