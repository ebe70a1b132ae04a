import type { AuditReport } from "./audit-report.js";
import type { Dispatch } from "./dispatch.js";
import { OBSTACLES } from "./obstacles.js";

const REPLIES_LOST =
  "Something that people had asked for or answered, such as in a review, is no longer in the service's records. This audit does not cover it, unless it has been said again on the issue.";

/** Adds what the dispatch knows, and the audit could not. */
export function withNotes(report: AuditReport, { round, repliesLost }: Dispatch): AuditReport {
  const notes = [...(round.obstacles ?? []).map((obstacle) => OBSTACLES[obstacle]), ...(report.notes ?? [])];
  return {
    ...report,
    ...(notes.length > 0 && { notes }),
    ...(repliesLost && { caveats: [...report.caveats, REPLIES_LOST] }),
  };
}
