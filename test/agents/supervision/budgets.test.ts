import { once } from "node:events";
import type { Redis } from "ioredis";
import { pino } from "pino";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import type { Agent, AgentRequest } from "../../../src/agents/agent.js";
import { costOf } from "../../../src/agents/supervision/budgets.js";
import { withMetering } from "../../../src/agents/supervision/meter.js";
import type { Usage } from "../../../src/dispatch/model/usage.js";
import { balanceOf } from "../../../src/store/capacity/ledger.js";
import { startTestRedis, type TestRedis } from "../../support/redis.js";
import { configWith, failure, FINISHED, NEVER, REQUEST, scripted, usage } from "./builders.js";

let server: TestRedis;
let redis: Redis;
beforeAll(async () => {
  server = await startTestRedis();
  redis = server.client();
});
beforeEach(() => redis.flushall());
afterAll(() => server.stop());

async function run(agent: Agent, keys = {}, { dispatchId = "a", signal = NEVER } = {}) {
  const account = { config: await configWith(keys), redis, dispatchId, log: pino({ level: "silent" }) };
  return withMetering(agent, account).run(REQUEST, signal);
}

const spent = async () => (await balanceOf(redis, "a")).dispatch;
const costing = (usd: number) => scripted({ ...FINISHED, usage: usage(100, usd) });
const report = (request: AgentRequest, total: Usage) => request.onEvent?.({ type: "usage", usage: total });

function endless(total: Usage, then = () => {}) {
  return scripted(async (request, signal) => {
    const stopped = once(signal, "abort");
    report(request, total);
    then();
    await stopped;
    throw signal.reason;
  });
}

test.each([
  [0.5, { input: 2, output: 10 }, 0.5],
  [0, { input: 2, output: 10 }, 0],
  [null, { input: 2, output: 10 }, 7],
  [null, { input: 2, cached: 0, output: 10 }, 3],
  [null, undefined, null],
])("an agent that says %j, with the prices %j, costs %j", (usd, prices, cost) => {
  expect(costOf({ inputTokens: 1e6, cachedTokens: 2e6, outputTokens: 1e5, usd }, prices)).toBe(cost);
});

test("running totals are charged once, to the dispatch and to the day", async () => {
  const chatty = scripted((request) => {
    for (let n = 1; n <= 50; n++) report(request, usage(n * 10, n / 100));
    return { ...FINISHED, usage: usage(600, 0.6) };
  });
  await Promise.all([run(chatty), run(costing(0.1)), run(costing(0.2), {}, { dispatchId: "b" })]);
  expect(await balanceOf(redis, "a")).toEqual({
    dispatch: { usd: 0.7, tokens: 700, usdKnown: true, tokensKnown: true },
    day: { usd: 0.9, tokens: 800, usdKnown: true, tokensKnown: true },
  });
});

test("an agent cannot talk its spending down", async () => {
  await run(
    scripted((request) => {
      report(request, usage(500, 5));
      return { ...FINISHED, usage: usage(1, 0) };
    }),
  );
  expect(await spent()).toMatchObject({ usd: 5, tokens: 500 });
});

test.each([
  ["says nothing", FINISHED, false, false],
  ["crashes in silence", failure("crash"), false, false],
  ["tells tokens that have no price", { ...FINISHED, usage: usage(5) }, false, true],
  ["never reaches a model", failure("rate-limit"), true, true],
])("what is known after an agent that %s", async (_name, result, usdKnown, tokensKnown) => {
  await run(scripted(result));
  await run(costing(1));
  expect(await spent()).toMatchObject({ usd: 1, usdKnown, tokensKnown });
});

test.each(["dispatch: { usd: 2 }", "dispatch: { tokens: 1000000 }", "day: { usd: 2 }"])(
  "a run is stopped as it reaches %s",
  async (budget) => {
    const keys = { top: `budgets: { ${budget} }`, agent: "prices: { input: 2, output: 10 }" };
    expect(await run(endless(usage(1e6)), keys)).toMatchObject({ failure: { kind: "budget" } });
    expect(await spent()).toMatchObject({ usd: 2, usdKnown: true });
  },
);

test("a cancelled run is charged for what it had used", async () => {
  const cancel = new AbortController();
  const agent = endless(usage(10, 1), () => cancel.abort(new Error("cancelled")));
  await expect(run(agent, {}, { signal: cancel.signal })).rejects.toThrow("cancelled");
  expect(await spent()).toMatchObject({ usd: 1 });
});

test("an agent is told what is left of the tighter budget", async () => {
  await run(costing(4), {}, { dispatchId: "b" });
  const agent = costing(0);
  await run(agent, { top: "budgets: { dispatch: { usd: 3 }, day: { usd: 5 } }" });
  expect(agent.requests).toMatchObject([{ budgetUsd: 1 }]);
});

test("a run that ends over budget stands, and the next neither starts nor clouds the cost", async () => {
  const keys = { top: "budgets: { dispatch: { usd: 1 } }" };
  expect(await run(costing(2), keys)).toMatchObject(FINISHED);
  expect(await run(scripted(), keys)).toMatchObject({ failure: { kind: "budget" } });
  expect(await spent()).toMatchObject({ usd: 2, usdKnown: true });
});
