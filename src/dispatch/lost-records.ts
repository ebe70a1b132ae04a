import type { Why } from "./transitions.js";

const LOST = "The service's records of this issue were lost or restored from a backup";

export const TEXT_LOST: Why = { reason: "records_lost", detail: `${LOST}, and its text has changed since.` };

export function lostWith(what: string): Why {
  return { reason: "records_lost", detail: `${LOST}, and with them ${what}.` };
}
