import type { SharedState } from "../../../store/shared-state.js";
import type { LinearContext } from "../context.js";
import type { WebhookPayload } from "../webhooks/payload.js";

// An early assignment may be missing from an issue's history, and the sweep then reports an unknown sender.
// Recording the assignments that came by webhook avoids that false report.

const KEPT_MS = 7 * 86_400_000;

export async function recordAssignment(
  { shared, people, signal }: LinearContext,
  payload: WebhookPayload,
): Promise<void> {
  if (payload.kind !== "changed") return;
  if (payload.gained.includes((await people.bot(signal)).id))
    await shared.set(keyOf(payload.issue.id), "1", KEPT_MS);
}

export async function isAssignmentKnown(shared: SharedState, issueId: string): Promise<boolean> {
  return (await shared.get(keyOf(issueId))) !== null;
}

function keyOf(issueId: string): string {
  return `linear:assigned:${issueId}`;
}
