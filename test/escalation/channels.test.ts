import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { channelSchema } from "../../src/config/schema/notify.js";
import type { Ping } from "../../src/escalation/channels/channel.js";
import { createChannel } from "../../src/escalation/channels/index.js";
import {
  startDiscord,
  startPagerDuty,
  startSlack,
  startTelegram,
  startWebhookReceiver,
} from "../stand-ins/chat/index.js";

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
  kind: "state",
  cause: "work",
  incident: "i1",
  others: [],
  owner: "maintainer",
};

function sender(written: object) {
  const config = channelSchema.parse(written);
  return (changes: Partial<Ping> = {}, signal = new AbortController().signal) =>
    createChannel(config).send({ ...PING, ...changes }, config.mention, signal);
}

async function discord(mention: string[] = []) {
  const server = await startDiscord();
  onTestFinished(() => server.stop());
  return { server, send: sender({ kind: "discord", url: server.url, mention }) };
}

async function telegram(mention: string[] = []) {
  const server = await startTelegram();
  onTestFinished(() => server.stop());
  return { server, send: sender({ ...server.config, mention }) };
}

async function pagerDuty() {
  const server = await startPagerDuty();
  onTestFinished(() => server.stop());
  return { server, send: sender(server.config) };
}

function longest(words: string): Partial<Ping> {
  const text = words.repeat(500);
  const url = `https://example.com/${"a".repeat(180)}`;
  const issue = { identifier: text, title: text, url };
  return {
    issue,
    summary: text,
    next: text,
    gaps: Array(99).fill(text),
    others: Array(99).fill(text),
    pullRequest: url,
  };
}

async function slack(mention: string[] = []) {
  const server = await startSlack();
  onTestFinished(() => server.stop());
  return { server, send: sender({ kind: "slack", url: server.url, mention }) };
}

async function webhook(secret = "a plain secret, é", ourSecret = secret) {
  const server = await startWebhookReceiver(secret);
  onTestFinished(() => server.stop());
  return { server, send: sender({ kind: "webhook", url: server.url, secret: ourSecret }) };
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
      "*Cause:* the work",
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
      expect(message.text).toMatch(/…and 94 more\n\*Cause:\* the work\n\*Next:\*/);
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
      const { id: _id, at: _at, kind: _kind, owner: _owner, ...data } = PING;
      expect(server.messages()).toEqual([
        {
          id: "ping%2E1",
          type: "dispatch.stuck",
          timestamp: "2026-01-02T00:00:00.000Z",
          data: { ...data, omittedGaps: 0, count: 1, mention: [] },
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

test("Slack mentions the members and groups that the config names", async () => {
  const { server, send } = await slack(["U024BE7LH", "S0614TZR7", "here"]);
  await send();
  expect(server.messages()[0]?.mentions).toEqual(["<@U024BE7LH>", "<!subteam^S0614TZR7>", "<!here>"]);
});

test("Discord takes the longest ping, and notifies only those whom the config names", async () => {
  const users = Array.from({ length: 9 }, (_, index) => `8035111022467891200${index}`);
  const { server, send } = await discord([...users, "role:42"]);
  await send(longest("@everyone <@7> <@&8> [safe](https://example.org) 😀"));
  const [message] = server.messages();
  expect(message?.mentions).toEqual([...users.map((id) => `<@${id}>`), "<@&42>"]);
  expect(message?.content).toContain("**100 issues in all:**");
  expect(message?.content).not.toMatch(/\[safe\]\(|\p{Surrogate}/u);
});

test("Telegram takes the longest ping, and notifies only those whom the config names", async () => {
  const { server, send } = await telegram(["1234", "@oncall"]);
  await send(longest('@someone <b> & <a href="tg://user?id=9">x</a> 😀'));
  expect(server.messages()).toMatchObject([
    { mentions: ["1234", "@oncall"], text: expect.stringContaining("<b> &") },
  ]);
});

test.each([
  [discord, { retry_after: 2.5 }],
  [telegram, { ok: false, error_code: 429, parameters: { retry_after: 2.5 } }],
])("a wait in the body of a 429 is kept: %#", async (start, body) => {
  const { server, send } = await start();
  server.failNext({ status: 429, body: JSON.stringify(body) });
  await expect(send()).rejects.toMatchObject({ retryAfterMs: 2500 });
});

test("PagerDuty keeps one alert for an incident, through a repeat, an ack and the end", async () => {
  const { server, send } = await pagerDuty();
  const incident = "i".repeat(300);
  await send({ ...longest("word "), incident });
  await send({ incident });
  await send({ incident, id: "ping.2", kind: "acknowledged" });
  expect(server.alerts()).toMatchObject([{ status: "acknowledged" }]);
  await send({ incident, id: "ping.3", kind: "resolved" });
  expect(server.alerts()).toMatchObject([{ status: "resolved" }]);
});

describe.each([slack, discord, telegram, pagerDuty, webhook])("$name", (start) => {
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
