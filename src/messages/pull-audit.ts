// What the bot says about the state of its audit of someone else's pull request.
import type { Dispatch } from "../dispatch/model/dispatch.js";
import type { AuditedPull } from "../dispatch/model/pull-audit.js";
import { gradeSummary } from "./sections/grade.js";

interface PullAuditStatus {
  state: "success" | "failure" | "pending";
  description: string;
}

export const SHARED_COMMIT_STATUS: PullAuditStatus = {
  state: "pending",
  description:
    "This commit passed in one pull request, but not in another. Audit that one too, or close it and say retry.",
};

export function pullAuditSummary({ state, detail, audit }: Dispatch, { head }: AuditedPull): string {
  const commit = `commit ${head.slice(0, 10)}`;
  if (state === "done") return `The ${commit} passed its audit. ${gradeSummary(audit)}`.trim();
  return detail ?? `Auditing ${commit}.`;
}

/** For the status comment's heading, where `cancelled` would mislead. */
export function stateLabel({ state, reason }: Pick<Dispatch, "state" | "reason">): string {
  if (reason === "audit_failed") return "audit failed";
  return reason === "audit_needed" ? "not audited" : state;
}

/** The commit status. Null if the verdict is no longer on record, so that the status which it set stays. */
export function pullAuditStatus(dispatch: Dispatch): PullAuditStatus | null {
  const { state, reason, detail, audit } = dispatch;
  if (state === "done") return audit && { state: "success", description: `Passed. ${gradeSummary(audit)}` };
  if (reason === "audit_failed")
    return audit && { state: "failure", description: `Failed: ${audit.gaps[0] ?? ""}` };
  if (state === "auditing") return { state: "pending", description: "Auditing" };
  if (state === "waiting") return { state: "pending", description: `Waiting. ${detail}` };
  return { state: "pending", description: `Not audited. To ask, comment /countersign audit. ${detail}` };
}
