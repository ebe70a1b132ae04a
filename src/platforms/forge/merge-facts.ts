// The parts of `MergeFacts` that follow the same rules on every host.
import type { MergeFacts } from "../merge-host.js";
import { personOf, STATUS_CONTEXT } from "./names.js";
import type { ReviewTrust } from "./reviews.js";

export type CheckState = "passed" | "failing" | "pending";

/** A review that approved or requested changes. */
export interface ReviewVerdict<User> {
  user: User;
  verdict: "approve" | "request-changes" | "dismissed";
  commit: string;
  at: number;
}

/** `verdicts` are oldest first. Dismissing a person's latest verdict does not bring back their earlier one. */
export async function currentVerdicts<User extends { id: number; login: string }>(
  verdicts: ReviewVerdict<User>[],
  trust: Omit<ReviewTrust<User>, "botNames">,
): Promise<Pick<MergeFacts, "approvals" | "requestsForChanges">> {
  const approvals: MergeFacts["approvals"] = [];
  const requestsForChanges: MergeFacts["requestsForChanges"] = [];
  for (const { user, verdict, commit, at } of new Map(verdicts.map((one) => [one.user.id, one])).values()) {
    if (verdict === "dismissed" || trust.isUs(user) || trust.isBot(user)) continue;
    if (!(await trust.mayDirect(user))) continue;
    if (verdict === "approve") approvals.push({ by: personOf(user), commit, at });
    else requestsForChanges.push(personOf(user));
  }
  return { approvals, requestsForChanges };
}

export function unpassedChecks(checks: [name: string, state: CheckState][]): MergeFacts["checks"] {
  const namesOf = (wanted: CheckState): string[] => [
    ...new Set(
      checks.flatMap(([name, state]) => (state === wanted && name !== STATUS_CONTEXT ? [name] : [])),
    ),
  ];
  return { failing: namesOf("failing"), pending: namesOf("pending") };
}

export function approvalsRule(base: string, required: number): string {
  return `${base} requires ${required === 1 ? "an approving review" : `${required} approving reviews`}.`;
}
