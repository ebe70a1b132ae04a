import type { AgentFailure } from "../dispatch/model/agent-run.js";

export type FailureKind = AgentFailure["kind"];

/** Error texts come from untrusted output, and what matters in one is near its start. */
const MAX_TEXT_LENGTH = 4000;
const DAY_MS = 86_400_000;
/** No provider's limit lasts over a month, so a later reset time was misparsed. */
const LONGEST_WAIT_MS = 32 * DAY_MS;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

const QUOTA =
  /quota|usage.limit|credit balance|out of credits|insufficient.(?:credit|funds)|hit your (?:\w+ )?limit/i;
const AUTH =
  /unauthori[sz]ed|unauthenticated|authentication|not logged in|(?:log|sign) in again|(?:invalid|incorrect|missing).(?:x-)?api.key|api key not valid/i;
const RATE_LIMIT = /rate.?limit|too many requests|resource.exhausted/i;
const OUTAGE =
  /overloaded|high demand|at capacity|service unavailable|internal server error|bad gateway|ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|fetch failed|connection (?:error|failed|refused|reset)|error sending request|stream disconnected/i;
const STATUS = /\b(?:status(?: ?code)?|http|code|error)["':= (]{1,4}([45]\d\d)\b/i;

const LEAD_IN = String.raw`(?:again|retry|resets?)\s`;
const SPAN = /(\d+(?:\.\d+)?) ?(ms|milli|[smhd])[a-z]*/gi;
const DELAY = new RegExp(
  String.raw`${LEAD_IN}(?:in|after) ((?:\d[\d.]{0,12} ?[a-z]+(?:,| and)? ?){1,4})`,
  "i",
);
const TIMESTAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)/;
const CLOCK = new RegExp(
  String.raw`${LEAD_IN}(?:at |on )?(?:([a-z]{3} \d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap])m\b`,
  "i",
);

/** Classifies by HTTP status, if any, and by message. Falls back to `crash`. */
export function classifyError(error: string, givenStatus?: number | null): FailureKind {
  const text = error.slice(0, MAX_TEXT_LENGTH);
  const status = givenStatus ?? Number(STATUS.exec(text)?.[1]);
  if (status === 401) return "auth";
  if (status >= 500 || status === 408) return "outage";
  // Providers send a spent quota as a 400, a 403 or a 429.
  if (status === 402 || QUOTA.test(text)) return /per.?min/i.test(text) ? "rate-limit" : "quota";
  if (status === 429) return "rate-limit";
  if (status === 403 || AUTH.test(text)) return "auth";
  if (RATE_LIMIT.test(text)) return "rate-limit";
  return OUTAGE.test(text) ? "outage" : "crash";
}

/**
 * Reads "try again in 1h 20m", an ISO timestamp, "try again at Dec 27th, 2026 10:49 AM" or "resets 3pm".
 * A clock time is in the service's zone, which the CLI inherits.
 */
export function readResetTime(error: string, now = Date.now()): number | undefined {
  const text = error.slice(0, MAX_TEXT_LENGTH);
  return plausibleReset(afterDelay(text, now) ?? atTimestamp(text) ?? atClockTime(text, now), now);
}

export function plausibleReset(time: number | undefined, now = Date.now()): number | undefined {
  return time !== undefined && time > now && time <= now + LONGEST_WAIT_MS ? Math.ceil(time) : undefined;
}

function afterDelay(text: string, now: number): number | undefined {
  const spans = [...(DELAY.exec(text)?.[1] ?? "").matchAll(SPAN)];
  if (spans.length === 0) return undefined;
  return spans.reduce(
    (time, [, count, unit = ""]) => time + Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 1),
    now,
  );
}

function atTimestamp(text: string): number | undefined {
  const written = TIMESTAMP.exec(text)?.[0];
  return written === undefined ? undefined : Date.parse(written);
}

function atClockTime(text: string, now: number): number | undefined {
  const match = CLOCK.exec(text);
  if (!match) return undefined;
  const [, day, year, hour, minute = "0", half = ""] = match;
  const time = day ? new Date(`${day} ${year ?? new Date(now).getFullYear()}`) : new Date(now);
  // Seconds are not shown, so round up to the next minute.
  time.setHours((Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0), Number(minute) + 1, 0, 0);
  if (time.getTime() > now || year) return time.getTime();
  return day ? time.setFullYear(time.getFullYear() + 1) : time.setDate(time.getDate() + 1);
}
