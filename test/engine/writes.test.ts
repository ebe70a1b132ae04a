import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { sendWrites } from "../../src/engine/writes.js";
import { keys } from "../../src/store/keys.js";
import { ISSUE } from "../dispatch/builders.js";
import { startTestRedis } from "../support/redis.js";

test.each([
  ["is shown again if another node finished it meanwhile, however that came about", true, ["status-doubted"]],
  ["is left alone otherwise", false, []],
])("a status that was written %s", async (_, overtaken, expected) => {
  const server = await startTestRedis();
  onTestFinished(() => server.stop());
  const redis = server.client();
  const status = { kind: "status", state: "auditing", summary: "", body: "", session: null };
  await redis.rpush(keys.writes("d"), JSON.stringify({ id: "w", issue: ISSUE, write: status }));

  const events: string[] = [];
  const node = {
    redis,
    log: pino({ level: "silent" }),
    platforms: { tracker: () => ({ write: async () => overtaken && redis.del(keys.writes("d")) }) },
    recovery: { check: async () => false },
    dispatcher: { apply: async (_id, _eventId, { type }) => events.push(type) },
  };
  await sendWrites(
    node as never,
    { job: { data: { dispatchId: "d" } }, signal: new AbortController().signal } as never,
  );
  expect(events).toEqual(expected);
});
