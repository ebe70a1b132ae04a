import { addAbortListener } from "node:events";

/** How long the saving of work may go on after its run was stopped. */
const GRACE_MS = 10_000;

export function withGrace(signal: AbortSignal): AbortSignal {
  const later = new AbortController();
  addAbortListener(signal, () => setTimeout(() => later.abort(signal.reason), GRACE_MS).unref());
  return later.signal;
}
