import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { enter, withPingOptions } from "../../src/dispatch/rules/transitions.js";
import { until } from "../e2e/support/until.js";
import { startPagerDuty, startSlack, startWebhookReceiver } from "../stand-ins/chat/index.js";
import { startTestRedis, type TestRedis } from "../support/redis.js";
import { startPager } from "./pager.js";

let server: TestRedis;
beforeAll(async () => void (server = await startTestRedis()));
afterAll(() => server.stop());

async function start(slackSettings: object = {}, pagerSettings: object = { after: "4h" }) {
  const [slack, duty] = await Promise.all([startSlack(), startPagerDuty()]);
  for (const part of [slack, duty]) onTestFinished(() => part.stop());
  const notify = [
    { kind: "slack", url: slack.url, ...slackSettings },
    { ...duty.config, ...pagerSettings },
  ];
  const pager = await startPager(server, { notify });
  async function headings() {
    await pager.settle();
    return slack.messages().map(({ text }) => /^\*(.*?):/.exec(text)?.[1]);
  }
  return { ...pager, slack, duty, headings };
}

test("fifty dispatches stuck for one reason make one ping, are counted later, and end together", async () => {
  const { stick, resume, skip, headings, slack, duty, redis } = await start({ reminders: "2" });
  for (let number = 1; number <= 50; number += 1) await stick(number);
  expect(await headings()).toEqual(["Stuck"]);
  expect(duty.messages()).toEqual([]);

  await resume(1);
  await skip(4);
  expect(duty.alerts()).toMatchObject([{ summary: expect.stringContaining("acme/api#2 and 48 more") }]);
  for (let day = 0; day < 3; day += 1) await skip(24);
  expect(await headings()).toEqual(["Stuck", "Still stuck", "Still stuck"]);
  expect(slack.messages()[1]?.text).toContain("49 issues in all");

  for (let number = 2; number <= 50; number += 1) await resume(number);
  expect((await headings()).slice(3)).toEqual(["Resolved"]);
  expect(duty.messages()).toEqual(["trigger", "resolve"]);
  const lives = await Promise.all((await redis.keys("cs:incident*")).map((key) => redis.ttl(key)));
  expect(Math.min(...lives)).toBeGreaterThan(0);

  await stick(1);
  expect((await headings()).slice(4)).toEqual(["Stuck"]);
});

test.each([
  ["stuck alike", { reason: "blocked", detail: "No." }, undefined],
  ["waiting for one key", { reason: "agent_credentials", detail: "Refused." }, "key"],
] as const)(
  "four times the dispatches %s take about four times the bytes from Redis",
  async (_, why, cause) => {
    const { decide, resume, ack, skip, headings, redis } = await start();
    const sent = async () => Number(/total_net_output_bytes:(\d+)/.exec(await redis.info("stats"))?.[1]);
    async function bytesFor(count: number) {
      const numbers = Array.from({ length: count }, (_none, index) => count + index);
      const before = await sent();
      for (const number of numbers)
        await decide(number, (dispatch, now) =>
          withPingOptions(enter(dispatch, cause ? "waiting" : "stuck", now, why), { cause }),
        );
      await skip(4);
      for (const number of numbers) await ack(number);
      await skip(0);
      for (const number of numbers) await resume(number);
      await skip(1);
      return (await sent()) - before;
    }
    const few = await bytesFor(10);
    const many = await bytesFor(40);
    expect(many / few).toBeLessThan(5.5);
    expect((await headings()).slice(4)).toEqual(["Acknowledged", "Resolved"]);
  },
);

test("a loop is one incident, however often its breakers trip", async () => {
  const { decide, stick, resume, skip, headings, duty } = await start({}, {});
  const why = { reason: "loop_breaker", detail: "It looks like a loop." } as const;
  for (let turn = 0; turn < 6; turn += 1) {
    await stick(1, why);
    await headings();
    await decide(1, (dispatch) => ({
      dispatch,
      effects: [{ kind: "alert", dispatch, ...why, cause: `comments:${turn}` }],
    }));
    await resume(1);
    await headings();
  }
  await stick(1, why);
  await skip(1);
  expect(await headings()).toEqual(["Stuck"]);
  await resume(1);
  await skip(1);
  expect(await headings()).toEqual(["Stuck", "Resolved"]);
  expect(duty.messages()).toEqual(["trigger", "resolve"]);
});

test("a problem that keeps coming back pings again only once it stays", async () => {
  const { decide, resume, skip, headings } = await start();
  const ask = () =>
    decide(1, (dispatch, now) => enter(dispatch, "waiting", now, { reason: "question", detail: "Why?" }));
  for (let turn = 0; turn < 6; turn += 1) {
    await ask();
    await headings();
    await resume(1);
    await headings();
  }
  await ask();
  expect(await headings()).toEqual(["Waiting", "Resolved", "Waiting", "Resolved"]);
  await skip(1);
  expect((await headings()).slice(4)).toEqual(["Waiting"]);
});

test("an incident that was stored without its list of open episodes escalates and resolves", async () => {
  const { stick, resume, skip, headings, duty, redis } = await start();
  for (const number of [1, 2]) await stick(number);
  await headings();
  for (const key of await redis.keys("cs:incident-open:*")) await redis.del(key);
  for (const key of await redis.keys("cs:incident:*")) await redis.hdel(key, "began", "spells");
  await resume(1);
  await skip(4);
  expect([await headings(), duty.messages()]).toEqual([["Stuck"], ["trigger"]]);
  await resume(2);
  expect(await headings()).toEqual(["Stuck", "Resolved"]);
});

test("an ack stops the escalation for the whole incident, and only those who were pinged hear of it", async () => {
  const { stick, resume, ack, skip, headings, duty } = await start();
  await stick(1);
  await stick(2);
  await headings();
  await ack(2);
  await headings();
  await resume(2);
  await skip(24);
  await resume(1);
  expect(await headings()).toEqual(["Stuck", "Acknowledged", "Resolved"]);
  expect(duty.messages()).toEqual([]);
});

test("questions and different problems are not folded, and causes and repos choose the channel", async () => {
  const { decide, stick, headings, duty } = await start({ causes: "unclear" }, { repos: "acme/web" });
  for (const number of [1, 2])
    await decide(number, (dispatch, now) =>
      enter(dispatch, "waiting", now, { reason: "question", detail: "Why?" }),
    );
  await stick(3);
  await stick(4, { reason: "blocked", detail: "Something else." });
  await stick(5, { reason: "infrastructure", detail: "The disk is full." });
  expect((await headings()).map(String).toSorted()).toEqual(["Stuck", "Stuck", "Waiting", "Waiting"]);
  expect(duty.messages()).toEqual([]);
});

test("a first ping outlasts an outage and the problem itself, and the resolution follows it", async () => {
  const { stick, resume, headings, slack, duty } = await start({}, {});
  slack.failNext({ status: 500 }, "drop", { status: 500 });
  duty.failNext("lose-reply", { status: 500 });
  await stick(1);
  await resume(1);
  expect(await headings()).toEqual(["Stuck", "Resolved"]);
  expect(duty.alerts()).toMatchObject([{ status: "resolved" }]);
});

test("a refused key is one incident, from the alert through each new try to the pager", async () => {
  const { decide, resume, skip, headings, duty } = await start();
  const why = { reason: "agent_credentials", detail: "The key was refused." } as const;
  const hold = () =>
    decide(1, (dispatch, now) => withPingOptions(enter(dispatch, "waiting", now, why), { cause: "key" }));
  await decide(1, (dispatch) => ({ dispatch, effects: [{ kind: "alert", dispatch, ...why, cause: "key" }] }));
  expect(await headings()).toEqual(["Alert"]);
  await hold();
  await resume(1);
  await headings();
  await hold();
  await skip(4);
  expect(await headings()).toEqual(["Alert"]);
  expect(duty.messages()).toEqual(["trigger"]);

  await resume(1);
  await skip(1);
  expect(await headings()).toEqual(["Alert", "Resolved"]);
  expect(duty.alerts()).toMatchObject([{ status: "resolved" }]);
});

test("a pause pings nobody, but a long one is brought to mind", async () => {
  const { decide, skip, headings, duty } = await start({}, {});
  await decide(1, (dispatch, now) =>
    withPingOptions(enter(dispatch, "waiting", now, { reason: "paused", detail: "Paused." }), {
      quiet: true,
    }),
  );
  expect(await headings()).toEqual([]);
  await skip(24);
  expect(await headings()).toEqual(["Still waiting"]);
  expect(duty.messages()).toEqual([]);
});

test("a channel that hangs holds up no other, and a webhook hears only what it asked for", async () => {
  const [slack, plain, eager] = await Promise.all([
    startSlack(),
    startWebhookReceiver("s"),
    startWebhookReceiver("s"),
  ]);
  for (const part of [slack, plain, eager]) onTestFinished(() => part.stop());
  slack.failNext(...Array(60).fill("hang"));
  const { stick, resume } = await startPager(server, {
    notify: [
      { kind: "slack", url: slack.url, fold: "false" },
      { kind: "webhook", url: plain.url, secret: "s" },
      { kind: "webhook", url: eager.url, secret: "s", updates: "true" },
    ],
  });
  for (let number = 1; number <= 50; number += 1) await stick(number);
  for (let number = 1; number <= 50; number += 1) await resume(number);
  await until("the end", () => eager.messages().length === 2 && plain.messages().length > 0);
  expect(eager.messages().map(({ type }) => type)).toEqual(["dispatch.stuck", "dispatch.resolved"]);
  expect(plain.messages().map(({ type }) => type)).toEqual(["dispatch.stuck"]);
  expect(slack.messages()).toEqual([]);
});
