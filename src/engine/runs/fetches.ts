import { settlesWithin } from "../../common/settles-within.js";
import type { Dispatch, Run } from "../../dispatch/model/dispatch.js";
import type { StageDeps } from "../../stages/deps.js";
import { fetchHeads, type TargetHeads } from "../../stages/remote/heads.js";
import type { OpenFence } from "./fences.js";

/** How long a run may occupy a place on the node while it waits for a git remote. */
export const REMOTE_WAIT_MS = 3000;
/** How long the result of a slow fetch stays usable for its requeued run. */
const FRESH_MS = 60_000;
const REMEMBERED_MS = 24 * 60 * 60 * 1000;

export type FetchResult = PromiseSettledResult<TargetHeads>;

/**
 * Fetches for each run before it starts. A slow fetch goes on here while its run is back in the queue, so a remote
 * that does not answer holds up no other repo.
 */
export class Fetches {
  /** The repo of each run whose fetch is slow. */
  readonly #slow = new Map<string, string>();
  readonly #ready = new Map<string, { fetched: FetchResult; at: number }>();

  constructor(
    private readonly openFence: OpenFence,
    private readonly shutdown: AbortSignal,
  ) {}

  /** Whether a slow fetch of the same repo is under way. */
  isHeldUp({ id, run, target }: Dispatch): boolean {
    return !this.#ready.has(`${id}:${run?.id}`) && [...this.#slow.values()].includes(target?.repo ?? "");
  }

  /** Null if the fetch is slow. The run is then requeued. */
  async fetchFor(stageDeps: StageDeps, dispatch: Dispatch, run: Run): Promise<FetchResult | null> {
    const key = `${dispatch.id}:${run.id}`;
    const ready = this.#ready.get(key);
    this.#ready.delete(key);
    if (ready && (ready.fetched.status === "rejected" || performance.now() - ready.at < FRESH_MS))
      return ready.fetched;

    const fence = this.openFence(dispatch.id, run.id, this.shutdown);
    const fetching = Promise.allSettled([fetchHeads(stageDeps, dispatch, fence.signal)]).then(([fetched]) => {
      fence.release();
      return fence.signal.aborted ? null : fetched;
    });
    // After one slow fetch has finished, wait for the next: on a busy node the run would otherwise never start.
    if (ready || (await settlesWithin(fetching, REMOTE_WAIT_MS))) return fetching;

    this.#slow.set(key, dispatch.target?.repo ?? "");
    void stageDeps.keepingMirrors(async () => {
      const fetched = await fetching;
      this.#slow.delete(key);
      if (fetched) this.#ready.set(key, { fetched, at: performance.now() });
      setTimeout(() => this.#ready.delete(key), REMEMBERED_MS).unref();
    });
    return null;
  }
}
