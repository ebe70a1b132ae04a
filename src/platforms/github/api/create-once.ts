import type { Issue } from "../../../dispatch/model/issue.js";
import type { GitHubContext } from "../context.js";

/** Far longer than any job is retried. */
export const WRITE_TTL_MS = 30 * 24 * 3_600_000;

interface Creation {
  /** Asks GitHub whether an earlier try got through. */
  exists(): Promise<boolean>;
  create(): Promise<unknown>;
}

/** The key under which a write is recorded as done. */
export function writeKeyOf(issue: Issue, writeId: string): string {
  return `github:write:${issue.id}:${writeId}`;
}

/** GitHub caps how much content an account creates, across all of our nodes. */
export function takeWriteSlot({ shared, config }: GitHubContext): Promise<void> {
  return shared.takeSlot("GitHub writes", [
    { limit: config.writesPerMinute, perMs: 60_000 },
    { limit: config.writesPerHour, perMs: 3_600_000 },
  ]);
}

/** GitHub has no idempotency keys. `exists` runs even on a first try, as a restored Redis may have lost one. */
export function createOnce(context: GitHubContext, key: string, creation: Creation): Promise<void> {
  const { shared } = context;
  return shared.exclusively(key, context.signal, async () => {
    if ((await shared.get(key)) === "done") return;
    if (!(await creation.exists())) {
      await takeWriteSlot(context);
      await creation.create();
    }
    await shared.set(key, "done", WRITE_TTL_MS);
  });
}
