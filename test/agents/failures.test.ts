import { expect, test } from "vitest";
import { classifyError, readResetTime } from "../../src/agents/failures.js";

test.each([
  ["", 401, "auth"],
  ["Forbidden", 403, "auth"],
  ["API key not valid", 400, "auth"],
  ["unexpected status 401 Unauthorized", undefined, "auth"],
  ["Your credit balance is too low", 400, "quota"],
  ["You have exhausted your daily quota", 429, "quota"],
  ["Quota exceeded for requests per minute", 429, "rate-limit"],
  ["exceeded retry limit, last status: 429", undefined, "rate-limit"],
  ["The quota service is down", 503, "outage"],
  ["connect ECONNREFUSED", undefined, "outage"],
  ["Cannot parse line 500 of the file", undefined, "crash"],
])("%j with status %s is %s", (text, status, kind) => {
  expect(classifyError(text, status)).toBe(kind);
});

const NOW = new Date(2026, 11, 25, 12, 0).getTime();

test.each([
  ["Please try again in 1.5s.", NOW + 1500],
  ["Please retry in 250ms", NOW + 250],
  ["Your quota will reset after 1h20m5s.", NOW + 4_805_000],
  ["try again in 2 days, 3 hours and 1 minute", NOW + 183_660_000],
  [`resets at ${new Date(NOW + 5000).toISOString()}`, NOW + 5000],
  ["try again at 12:30 PM.", new Date(2026, 11, 25, 12, 31).getTime()],
  ["try again at 10:49 AM.", new Date(2026, 11, 26, 10, 50).getTime()],
  ["try again at Dec 27th, 2026 1:05 PM.", new Date(2026, 11, 27, 13, 6).getTime()],
  ["resets Jan 2, 3pm", new Date(2027, 0, 2, 15, 1).getTime()],
  ["try again later", undefined],
  ["try again in 900 days", undefined],
  ["since 2020-01-01T00:00:00Z", undefined],
])("the reset time in %j", (text, time) => {
  expect(readResetTime(text, NOW)).toBe(time);
});
