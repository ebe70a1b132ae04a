import type { Redis } from "ioredis";
import { recordIgnored } from "../../src/store/ignored.js";
import {
  audited,
  commanded,
  delivered,
  failed,
  type Move,
  needsApproval,
  started,
  stepFinished,
  withdrawn,
} from "../dispatch/builders.js";
import { issueNumber, store } from "./seed.js";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const TITLES = [
  "Round VAT once, on the invoice total",
  "Webhook retries ignore Retry-After",
  "CSV export drops the last row",
  "Add an index for order lookups by email",
  "Session expires while the tab is in use",
  "Paginate the audit log endpoint",
  "Refund emails show cents as dollars",
  "Stock goes negative under concurrent checkouts",
  "Validate postcodes for Ireland",
  "Remove the legacy coupon service",
  "Search misses accented product names",
];

const worked = (usd: number) =>
  ({
    ...stepFinished(),
    spent: { usd, tokens: Math.round(usd * 310_000), usdKnown: true, tokensKnown: true },
  }) as Move;
const rejected = (gap: string) => [worked(0.6), audited(false, { gaps: [gap] })];

/** A month of finished dispatches, and some in every other state. */
export async function storeBusyMonth(redis: Redis) {
  const now = Date.now();
  let number = 310;
  const add = (title: string, agoMs: number, moves: Move[], paceMs = MINUTE) =>
    store(redis, issueNumber((number += 1), title), moves, { at: now - agoMs, paceMs });
  const merged: Move = {
    type: "pull-inspected",
    url: "https://github.com/acme/api/pull/13",
    state: "merged",
  };

  for (let day = 29; day >= 0; day -= 1) {
    for (let count = 0; count < 3 + ((day * 7) % 4); count += 1) {
      const first = count === 0 && day % 5 > 0 ? rejected("A case is missed.") : [];
      const moves = [...first, worked(0.4 + (number % 7) / 5), audited(true), delivered, merged];
      await add(
        TITLES[number % TITLES.length]!,
        day * DAY + 90 * MINUTE,
        moves,
        (2 + day / 20 + (number % 3)) * MINUTE,
      );
    }
  }
  const gaps = ["No test covers it.", "It breaks refunds.", "The lock is never released."];
  await add("Move sessions from Redis to Postgres", 300 * MINUTE, [withdrawn("closed", now - 290 * MINUTE)]);
  await add("Make checkout idempotent", 180 * MINUTE, gaps.flatMap(rejected));
  await add("Drop support for API v1 tokens", 52 * MINUTE, [worked(1.2), needsApproval]);
  await add("Show prices in the buyer's currency", 20 * MINUTE, [
    stepFinished("question", "Should totals use the rate at checkout, or the rate at shipping?"),
  ]);
  await add("Upgrade the image pipeline", 44 * MINUTE, [commanded("pause", { via: "operator" })]);
  await add(
    "Gift cards expire a day early in UTC+13",
    14 * MINUTE,
    rejected("The expiry is still compared in local time."),
  );
  await add("Rate-limit password resets", 9 * MINUTE, [worked(0.8)]);
  await add("Order history is slow past 1,000 orders", 7 * MINUTE, [worked(1.1)]);
  await add(
    "Trim whitespace in discount codes",
    4 * MINUTE,
    [failed(), worked(0.2), audited(true), delivered],
    1000,
  );
  await add("Send a receipt for partial refunds", 3 * MINUTE, [started]);
  await add("Retry card payments after a soft decline", 5 * MINUTE, [started]);
  await add("Log the request id with every error", 2 * MINUTE, []);
  await recordIgnored(redis, {
    at: now - 8 * MINUTE,
    issue: "acme/api#298",
    reason: "not_live",
    detail: "There is nothing to stop: it is already done.",
  });
}
