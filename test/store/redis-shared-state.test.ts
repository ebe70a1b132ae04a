import type { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RateLimitError } from "../../src/common/errors.js";
import { createSharedState } from "../../src/store/redis-shared-state.js";
import { startTestRedis, type TestRedis } from "../support/redis.js";

const HOUR = 3_600_000;
const never = new AbortController().signal;
const patiently = { timeout: 20_000 };
let server: TestRedis;
let redis: Redis;

beforeAll(async () => {
  server = await startTestRedis();
  redis = server.client();
});
afterAll(() => server.stop());

function node(lockMs?: number) {
  return createSharedState(server.client(), { lockMs });
}

test("a value reaches other nodes, and lasts for good or for its time", async () => {
  await node().set("kept", "a");
  await node().set("brief", "b", 20.5);
  await node().set("expired", "c", -1);
  const other = node();

  expect(await other.get("expired")).toBeNull();
  await expect.poll(() => other.get("brief"), patiently).toBeNull();
  expect(await other.get("kept")).toBe("a");
  expect(await redis.keys("*kept")).toEqual(["cs:shared:value:kept"]);
});

test("nodes that race get no more slots than the limit", async () => {
  const tries = Array.from({ length: 10 }, () => node().takeSlot("race", [{ limit: 3, perMs: HOUR }]));

  expect((await Promise.allSettled(tries)).filter(({ status }) => status === "fulfilled")).toHaveLength(3);
});

test("a refusal takes no slot, and waits for the slowest window", async () => {
  const shared = node();
  const windows = [1, 3, 2].map((hours) => ({ limit: 1, perMs: hours * HOUR }));
  await shared.takeSlot("full", windows);
  const refusal = await shared.takeSlot("full", windows).catch((error) => error);

  expect(refusal).toBeInstanceOf(RateLimitError);
  expect(refusal.retryAfterMs).toBeGreaterThan(2 * HOUR);
  expect(refusal.retryAfterMs).toBeLessThanOrEqual(3 * HOUR);
  await expect(shared.takeSlot("full", [{ limit: 2, perMs: HOUR }])).resolves.toBeUndefined();
});

test("a short window slides while a long one keeps counting", async () => {
  const shared = node();
  const windows = [
    { limit: 1, perMs: 30 },
    { limit: 2, perMs: HOUR },
  ];
  await shared.takeSlot("slide", windows);
  await expect.poll(() => shared.takeSlot("slide", windows), patiently).toBeUndefined();

  const refusal = await shared.takeSlot("slide", windows).catch((error) => error);
  expect(refusal.retryAfterMs).toBeGreaterThan(HOUR / 2);
});

test("actions under one name take turns", async () => {
  async function increment() {
    const next = Number(await redis.get("count")) + 1;
    await redis.set("count", next);
    return next;
  }

  const counts = await Promise.all([1, 2, 3, 4].map(() => node().exclusively("turns", never, increment)));
  expect(new Set(counts)).toEqual(new Set([1, 2, 3, 4]));
});

test("a lock is renewed while its action runs", async () => {
  await node(1500).exclusively("long", never, async () => {
    await redis.pexpire("cs:shared:lock:long", HOUR);
    await expect.poll(() => redis.pttl("cs:shared:lock:long"), patiently).toBeLessThanOrEqual(1500);
  });
});

test("an action that fails releases its lock", async () => {
  await expect(node().exclusively("fails", never, () => Promise.reject(new Error("no")))).rejects.toThrow(
    "no",
  );
  expect(await redis.exists("cs:shared:lock:fails")).toBe(0);
});

test("a node that lost its lock says so, and leaves the new owner's alone", async () => {
  const run = node().exclusively("lost", never, () => redis.set("cs:shared:lock:lost", "another node"));

  await expect(run).rejects.toThrow("The lock on lost was lost");
  expect(await redis.get("cs:shared:lock:lost")).toBe("another node");
});

test("waiting for a lock ends when the signal aborts", async () => {
  await node().exclusively("busy", never, async () => {
    const controller = new AbortController();
    const waiting = node().exclusively("busy", controller.signal, () => Promise.resolve("ran"));
    controller.abort(new Error("shutting down"));
    await expect(waiting).rejects.toThrow("shutting down");
  });
});
