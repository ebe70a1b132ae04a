import type { Api } from "./api.js";
import { createOnce } from "./create-once.js";
import { ownId } from "./ids.js";
import type { Notice } from "./notice.js";
import { createActivity, readActivity } from "./operations.js";

export interface Activity {
  type: "thought" | "elicitation" | "response" | "error";
  body: string;
}

/** Whether this is the comment with which Linear starts a session's thread. */
export function isSessionRoot(body: string): boolean {
  return body.startsWith("This thread is for an agent session");
}

/** Posts once for each `key` in a session. */
export async function postActivity(
  api: Api,
  { session, key, content }: { session: string; key: string; content: Activity },
  signal: AbortSignal,
): Promise<void> {
  const id = ownId("activity", session, key);
  await createOnce(
    () => api(createActivity, { id, session, content }, signal),
    () => api(readActivity, { id }, signal),
  );
}

/** Linear shows a session as unresponsive after ten silent seconds, so this looks nothing up first. */
export async function acknowledge(api: Api, notice: Notice, signal: AbortSignal): Promise<void> {
  if (!("session" in notice)) return;
  const prompted = notice.kind === "prompted";
  // After a stop, Linear expects one closing activity and nothing else.
  if (prompted && notice.stop) return;
  const key = `acknowledgement:${prompted ? notice.id : "opening"}`;
  const body = prompted ? "Reading your message." : "Reading the issue.";
  await postActivity(api, { session: notice.session, key, content: { type: "thought", body } }, signal);
}

/** Ends a session that no person opened. The core never hears of it, so it would look busy until it went stale. */
export async function turnAway(api: Api, notice: Notice, signal: AbortSignal): Promise<void> {
  if (notice.kind !== "delegated" && notice.kind !== "mentioned") return;
  // A first thought that came after the error would open the session again.
  await acknowledge(api, notice, signal);
  const body = "Nothing was started: only a member of the workspace can give me an issue.";
  await postActivity(
    api,
    { session: notice.session, key: "turned-away", content: { type: "error", body } },
    signal,
  );
}
