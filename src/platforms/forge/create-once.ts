import type { Issue } from "../../dispatch/model/issue.js";
import type { SharedState } from "../../store/shared-state.js";

/** Far longer than any job is retried. */
export const WRITE_TTL_MS = 30 * 24 * 3_600_000;

export interface WriteContext {
  shared: SharedState;
  signal: AbortSignal;
}

export interface Creation {
  /** Asks the host whether an earlier try got through. */
  exists(this: void): Promise<boolean>;
  create(this: void): Promise<unknown>;
}

/** The key under which a write is recorded as done. */
export function writeKeyOf(issue: Issue, writeId: string): string {
  return `${issue.tracker}:write:${issue.id}:${writeId}`;
}

/** The hosts have no idempotency keys. `exists` runs even on a first try, as a restored Redis may have lost one. */
export function createOnce({ shared, signal }: WriteContext, key: string, creation: Creation): Promise<void> {
  return shared.exclusively(key, signal, async () => {
    if ((await shared.get(key)) === "done") return;
    if (!(await creation.exists())) await creation.create();
    await shared.set(key, "done", WRITE_TTL_MS);
  });
}
