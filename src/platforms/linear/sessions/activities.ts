import type { SharedState } from "../../../store/shared-state.js";
import type { Api } from "../api/client.js";
import { createOnce } from "../api/create-once.js";
import { ownId } from "../api/ids.js";
import { createActivity, readActivity } from "../api/operations.js";
import type { WebhookPayload } from "../webhooks/payload.js";

const KEPT_MS = 90 * 86_400_000;

export interface Activity {
  content:
    | { type: "thought" | "elicitation" | "response" | "error"; body: string }
    | { type: "action"; action: string; parameter: string };
  signal?: "select";
  signalMetadata?: { options: { value: string }[] };
}

interface Parts {
  api: Api;
  shared: SharedState;
}

/** Whether this is the comment with which Linear starts a session's thread. */
export function isSessionRoot(body: string): boolean {
  return body.startsWith("This thread is for an agent session");
}

/** Posts once for each `key` in a session. */
export async function postActivity(
  api: Api,
  { session, key, ...activity }: Activity & { session: string; key: string },
  signal: AbortSignal,
): Promise<void> {
  const id = ownId("activity", session, key);
  await createOnce(
    () => api(createActivity, { id, session, ...activity }, signal),
    () => api(readActivity, { id }, signal),
  );
}

/** Linear shows a session as unresponsive after ten silent seconds, so this looks nothing up first. */
export async function acknowledge(
  { api, shared }: Parts,
  notice: WebhookPayload,
  signal: AbortSignal,
): Promise<void> {
  if (!("session" in notice)) return;
  const prompted = notice.kind === "prompted";
  const key = `acknowledgement:${prompted ? notice.id : "opening"}`;
  const body = prompted ? "Reading your message." : "Reading the issue.";
  try {
    // After a stop, Linear expects one closing activity and nothing else.
    if (prompted && notice.stop) return;
    await postActivity(api, { session: notice.session, key, content: { type: "thought", body } }, signal);
  } finally {
    // The turn begins after the thought, so that a status that overtook it is shown again.
    if (prompted) await remember(shared, notice.session, "turn", notice.id);
  }
}

/** Ends a session that no person opened. The core never hears of it, so it would look busy until it went stale. */
export async function turnAway(parts: Parts, notice: WebhookPayload, signal: AbortSignal): Promise<void> {
  if (notice.kind !== "delegated" && notice.kind !== "mentioned") return;
  // A first thought that came after the error would open the session again.
  await acknowledge(parts, notice, signal);
  const body = "Nothing was started: only a member of the workspace can give me an issue.";
  await postActivity(
    parts.api,
    { session: notice.session, key: "turned-away", content: { type: "error", body } },
    signal,
  );
}

/** `turn` is the latest prompt, `shown` the latest status, `links` the external URLs, and `plan` the checklist. */
type Fact = "turn" | "shown" | "links" | "plan";

export function recall(shared: SharedState, session: string, fact: Fact): Promise<string | null> {
  return shared.get(keyOf(session, fact));
}

export function remember(shared: SharedState, session: string, fact: Fact, value: string): Promise<void> {
  return shared.set(keyOf(session, fact), value, KEPT_MS);
}

function keyOf(session: string, fact: Fact): string {
  return `linear:session:${session}:${fact}`;
}
