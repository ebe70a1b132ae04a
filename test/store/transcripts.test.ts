import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createRedactor } from "../../src/secrets/redact.js";
import { keys } from "../../src/store/keys.js";
import { readTranscript } from "../../src/store/transcripts/stream.js";
import { openTranscript } from "../../src/store/transcripts/writer.js";
import { until } from "../e2e/support/until.js";
import { startTestRedis, type TestRedis } from "../support/redis.js";

const SECRET = "swordfish-and-more";
const heading = { run: "r1", role: "worker", agent: "mine", attempt: 1 };
const redact = createRedactor([SECRET]);

let server: TestRedis;
beforeAll(async () => void (server = await startTestRedis()));
afterAll(() => server.stop());

function setUp(redis = server.client(), id: string = randomUUID()) {
  const seen = { redactions: 0, warnings: 0 };
  const transcript = openTranscript(redis, id, heading, {
    redact: (text) => (seen.redactions++, redact(text)),
    log: pino({}, { write: () => seen.warnings++ }),
  });
  return {
    ...transcript,
    id,
    redis,
    seen,
    say: (text: string) => transcript.record({ type: "text", text }),
    read: async () => (await readTranscript(redis, id, { limit: 100_000 })).items,
  };
}

test("events are kept in order, redacted before they are cut, and expire", async () => {
  const { record, say, close, read, redis, id } = setUp();
  say(`${"x".repeat(3989)}${SECRET} and on`);
  record({ type: "tool", name: "Bash", input: "echo sword\u001b[1mfish-and-more" });
  await close(`failed with ${SECRET}`);
  say("too late");

  expect(await read()).toMatchObject([
    { ...heading, type: "start" },
    { text: `${"x".repeat(3989)}[redacted]…` },
    { name: "Bash", input: "echo [redacted]" },
    { type: "end", ending: "failed with [redacted]" },
  ]);
  expect(await redis.ttl(keys.transcript(id))).toBeGreaterThan(13 * 24 * 60 * 60);
});

test("of a million lines the last are kept, and the rest only counted", async () => {
  const { say, close, read, seen } = setUp();
  for (let line = 1; line <= 1_000_000; line++) say(`line ${line}`);
  await close("finished");

  const items = await read();
  expect(items.slice(0, 3)).toMatchObject([
    { type: "start" },
    { type: "omitted", events: 999_000 },
    { text: "line 999001" },
  ]);
  expect(items.slice(-2)).toMatchObject([{ text: "line 1000000" }, { type: "end" }]);
  expect(seen.redactions).toBe(1001);
});

test("a dispatch's runs share 4 MiB, and what is trimmed is counted", async () => {
  const { close, read, redis, id } = setUp();
  await close("finished");
  for (let run = 0; run < 3; run++) {
    const next = setUp(redis, id);
    for (let line = 0; line < 200; line++) next.say("€".repeat(4000));
    await next.close("finished");
  }

  const [first, ...kept] = await read();
  expect(first).toEqual({ type: "omitted", events: 2 + 3 * 202 - kept.length });
  const bytes = kept.reduce((sum, entry) => sum + Buffer.byteLength(JSON.stringify(entry)), 0);
  expect(bytes / 2 ** 20).toBeGreaterThan(3.9);
  expect(bytes / 2 ** 20).toBeLessThanOrEqual(4);
});

test("a write that Redis refuses is counted", async () => {
  const { say, close, read, redis, id, seen } = setUp();
  await until("the start", async () => (await read()).length === 1);
  await redis.rename(keys.transcript(id), "aside");
  await redis.set(keys.transcript(id), "no stream");
  say("refused");
  await until("the warning", () => seen.warnings === 1);
  await redis.rename("aside", keys.transcript(id));
  await close("finished");
  expect(await read()).toMatchObject([{ type: "start" }, { type: "omitted", events: 1 }, { type: "end" }]);
});

test("closing does not hang on a Redis that is down, and the entries follow if it comes back", async () => {
  const redis = server.client({ maxRetriesPerRequest: null, retryStrategy: () => 20 });
  await server.down();
  const { say, close, read, seen } = setUp(redis);
  say("into the void");
  await close("finished");
  expect(seen).toEqual({ redactions: 0, warnings: 1 });

  await server.up();
  await until("the entries", async () => (await read()).length === 3);
});
