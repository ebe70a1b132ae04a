import type { SharedState } from "../../../store/shared-state.js";
import type { People } from "../people.js";
import type { WebhookPayload } from "../webhooks/payload.js";

// An early assignment may be missing from an issue's history, and the sweep then reports that it cannot tell who
// made it. Where a webhook has told, there is nothing to report.

const KEPT_MS = 7 * 86_400_000;

export async function noteAssignment(
  shared: SharedState,
  people: People,
  notice: WebhookPayload,
  signal: AbortSignal,
): Promise<void> {
  if (notice.kind !== "changed") return;
  if (notice.gained.includes((await people.bot(signal)).id))
    await shared.set(keyOf(notice.issue.id), "1", KEPT_MS);
}

export async function wasAssignmentHeard(shared: SharedState, issueId: string): Promise<boolean> {
  return (await shared.get(keyOf(issueId))) !== null;
}

function keyOf(issueId: string): string {
  return `linear:assigned:${issueId}`;
}
