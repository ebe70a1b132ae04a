import { z } from "zod";
import { type Issue, issueSchema } from "../../dispatch/model/issue.js";
import type { TrackerClock } from "../clock.js";
import { WRITE_TTL_MS, type WriteContext } from "./create-once.js";

/** How far back to search for an already filed issue. Restoring an older backup could file it twice. */
const LOOK_BACK_MS = 7 * 24 * 3_600_000;

const filingRecordSchema = z.union([issueSchema, z.object({ triedAt: z.number() })]);

interface Filing {
  /** Searches for an earlier copy, among the issues since this time. */
  find(since: number): Promise<Issue | null>;
  /** Waits for nothing, and throws if the host's limits allow no write. */
  takeSlot?(): Promise<void>;
  file(): Promise<Issue>;
}

/** Always searches for an earlier copy first. The time of the first try is stored, to bound a retry's search. */
export function fileOnce(
  { shared, signal, clock }: WriteContext & { clock: TrackerClock },
  key: string,
  filing: Filing,
): Promise<Issue> {
  return shared.exclusively(key, signal, async () => {
    const stored = await shared.get(key);
    const record = stored === null ? null : filingRecordSchema.parse(JSON.parse(stored));
    if (record && "id" in record) return record;
    const triedAt = record?.triedAt ?? (await clock.now());
    let issue = await filing.find(triedAt - LOOK_BACK_MS);
    if (!issue) {
      await filing.takeSlot?.();
      await shared.set(key, JSON.stringify({ triedAt }), WRITE_TTL_MS);
      issue = await filing.file();
    }
    await shared.set(key, JSON.stringify(issue), WRITE_TTL_MS);
    return issue;
  });
}
