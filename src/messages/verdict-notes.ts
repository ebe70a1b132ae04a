import type { AuditReport } from "../dispatch/model/audit-report.js";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { OBSTACLES } from "../dispatch/model/reasons.js";
import { REBUILT_NOTE } from "./base-change.js";

const REPLIES_LOST =
  "Something that people had asked for or answered, such as in a review, is no longer in the service's records. This audit does not cover it, unless it has been said again on the issue.";

/** Adds what a reader must know of the work's history, which the audit itself does not see. */
export function withNotes(
  report: AuditReport,
  { round, repliesLost }: Dispatch,
  rebuilt = false,
): AuditReport {
  const notes = [
    ...(round.obstacles ?? []).map((obstacle) => OBSTACLES[obstacle]),
    ...(rebuilt ? [REBUILT_NOTE] : []),
  ];
  return {
    ...report,
    ...(notes.length > 0 && { notes }),
    ...(repliesLost && { caveats: [...report.caveats, REPLIES_LOST] }),
  };
}
