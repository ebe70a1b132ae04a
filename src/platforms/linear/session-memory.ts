// What each session shows, kept for all nodes so that no request is spent on asking Linear.
import type { SharedState } from "../../store/shared-state.js";

const KEPT_MS = 90 * 86_400_000;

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
