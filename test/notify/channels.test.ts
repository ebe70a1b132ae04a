import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Ping } from "../../src/notify/channel.js";
import { createChannel } from "../../src/notify/index.js";
import { startSlack, startWebhookReceiver } from "../stand-ins/chat/index.js";

const PING: Ping = {
  id: "ping.1",
  at: Date.UTC(2026, 0, 2),
  dispatch: "d1",
  state: "stuck",
  issue: { identifier: "acme/api#12", title: "Add tax", url: "https://github.com/acme/api/issues/12" },
  reason: "attempts_used_up",
  summary: "Three attempts failed the audit.",
  gaps: ["total([]) returns NaN"],
  next: "Comment /countersign retry.",
  pullRequest: null,
};

function sender(config: Parameters<typeof createChannel>[0]) {
  return (changes: Partial<Ping> = {}, signal = new AbortController().signal) =>
    createChannel(config).send({ ...PING, ...changes }, signal);
}

async function slack() {
  const server = await startSlack();
  onTestFinished(() => server.stop());
  return { server, send: sender({ kind: "slack", url: server.url, on: [] }) };
}

async function webhook(secret = "a plain secret, é", ourSecret = secret) {
  const server = await startWebhookReceiver(secret);
  onTestFinished(() => server.stop());
  return { server, send: sender({ kind: "webhook", url: server.url, secret: ourSecret, on: [] }) };
}

describe("Slack", () => {
  test("gets what happened, what is wrong and what to do", async () => {
    const { server, send } = await slack();
    const heard = new Promise((resolve) => server.onMessage(resolve));
    await send();
    const text = [
      "*Stuck:* <https://github.com/acme/api/issues/12|acme/api#12> Add tax",
      "Three attempts failed the audit.",
      "• total([]) returns NaN",
      "*Next:* Comment /countersign retry.",
    ].join("\n");
    expect(await heard).toEqual({ text, mentions: [], unfurls: false });
  });

  test("is never made to mention anyone, or sent more than it advises", async () => {
    const { server, send } = await slack();
    const text = "<!channel> & <@U1> @here 😀".repeat(500);
    const url = `https://example.com/${"a".repeat(380)}`;
    const long = { summary: text, next: text, gaps: Array(99).fill(text), pullRequest: url };
    await send({ ...long, issue: { identifier: text, title: text, url } });
    await send({ ...long, issue: { identifier: text, title: text, url: "!channel" } });
    expect(server.messages().map((message) => message.mentions)).toEqual([[], []]);
    for (const message of server.messages()) {
      expect(message.text.length).toBeLessThanOrEqual(4000);
      expect(message.text).toMatch(/…and 94 more\n\*Next:\*/);
      expect(message.text).not.toMatch(/&(?!amp;|lt;|gt;)|\p{Surrogate}/u);
    }
  });

  test.each([
    [404, "no_service", "PermanentError"],
    [400, "invalid_payload", "PermanentError"],
    [500, "rollup_error", "Error"],
  ])("%i %s is a %s", async (status, body, name) => {
    const { server, send } = await slack();
    server.failNext({ status, body });
    await expect(send()).rejects.toMatchObject({
      name,
      message: expect.stringContaining(`${status} (${body})`),
    });
  });
});

describe("a webhook", () => {
  test.each(["a plain secret, é", `whsec_${btoa("0123456789abcdef".repeat(2))}`])(
    "is signed with %j",
    async (secret) => {
      const { server, send } = await webhook(secret);
      await send();
      const { id: _id, at: _at, ...data } = PING;
      expect(server.messages()).toEqual([
        {
          id: "ping%2E1",
          type: "dispatch.stuck",
          timestamp: "2026-01-02T00:00:00.000Z",
          data: { ...data, omittedGaps: 0 },
        },
      ]);
    },
  );

  test("with the wrong secret is turned away", async () => {
    const { send } = await webhook("theirs", "ours");
    await expect(send()).rejects.toThrow("401 (bad_signature)");
  });

  test("keeps its id when it is sent again after a lost reply", async () => {
    const { server, send } = await webhook();
    server.failNext("lose-reply");
    await expect(send()).rejects.toThrow("could not be reached");
    await send();
    expect(server.messages().map(({ id }) => id)).toEqual(["ping%2E1", "ping%2E1"]);
  });

  test("leaves out the gaps that do not fit, and counts them", async () => {
    const { server, send } = await webhook();
    await send({ gaps: Array(500).fill("語".repeat(5000)) });
    expect(server.messages()[0]?.data).toMatchObject({ gaps: { length: 6 }, omittedGaps: 494 });
  });

  test.each([
    [410, "PermanentError"],
    [404, "Error"],
    [503, "Error"],
  ])("%i is a %s", async (status, name) => {
    const { server, send } = await webhook();
    server.failNext({ status });
    await expect(send()).rejects.toMatchObject({ name });
  });
});

describe.each([slack, webhook])("$name", (start) => {
  test.each([
    ["7", 7000],
    ["soon", 30_000],
    ["Fri, 01 Jan 2100 00:00:00 GMT", 3_600_000],
  ])("waits out a rate limit of %j", async (retryAfter, retryAfterMs) => {
    const { server, send } = await start();
    server.failNext({ status: 429, headers: { "retry-after": retryAfter } });
    await expect(send()).rejects.toMatchObject({ name: "RateLimitError", retryAfterMs });
  });

  test("follows no redirect", async () => {
    const { server, send } = await start();
    server.failNext({ status: 307, headers: { location: server.url } });
    await expect(send()).rejects.toThrow("307");
    expect(server.messages()).toEqual([]);
  });

  test("keeps the URL out of errors", async () => {
    const { server, send } = await start();
    server.failNext({ status: 404, body: `Cannot POST ${server.url}` }, "drop");
    for (const error of [await send().catch(inspect), await send().catch(inspect)]) {
      expect(error).toContain("Error");
      expect(error).not.toContain(new URL(server.url).pathname);
    }
  });

  test("stops waiting when told to", async () => {
    const { server, send } = await start();
    server.failNext("hang");
    await expect(send({}, AbortSignal.timeout(20))).rejects.toMatchObject({ name: "TimeoutError" });
  });
});
