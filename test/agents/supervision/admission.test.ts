import type { Redis } from "ioredis";
import { pino } from "pino";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { AgentResult } from "../../../src/agents/agent.js";
import { admit } from "../../../src/agents/supervision/admission.js";
import { holdKeyOf, withHoldOnOutage } from "../../../src/agents/supervision/outages.js";
import { superviseAgents } from "../../../src/agents/supervision/supervise.js";
import type { Config } from "../../../src/config/schema/settings.js";
import { loadHold } from "../../../src/store/capacity/holds.js";
import { charge } from "../../../src/store/capacity/ledger.js";
import { leaveLine, placeInLine } from "../../../src/store/capacity/line.js";
import { releaseSlots, takeSlots } from "../../../src/store/capacity/slots.js";
import { dispatchIn } from "../../dispatch/builders.js";
import { startTestRedis, type TestRedis } from "../../support/redis.js";
import { configWith, failure, FINISHED, NEVER, REQUEST, scripted } from "./builders.js";

const HOUR = 3_600_000;
const dispatch = dispatchIn("rework");
const run = dispatch.run!;

let server: TestRedis;
let redis: Redis;
beforeAll(async () => {
  server = await startTestRedis();
  redis = server.client();
});
beforeEach(() => redis.flushall());
afterAll(() => server.stop());

const ask = (config: Config, changes = {}) =>
  admit({ config, redis }, dispatch, { ...run, ...changes }, "holder");

function meet(config: Config, name: string, result: AgentResult, changes = {}) {
  const desk = { config, redis, run: { ...run, ...changes } };
  return withHoldOnOutage({ ...scripted(result), name }, desk, (text) => text).run(REQUEST, NEVER);
}

describe("outages", () => {
  test("the next agent takes over, and with none left the run waits for the first that will be back", async () => {
    const config = await configWith();
    await meet(config, "one", failure("quota", Date.now() + 2 * HOUR));
    expect(await ask(config)).toMatchObject({ candidates: [{ agent: "two" }] });
    await meet(config, "two", failure("rate-limit"));
    expect(await ask(config)).toMatchObject({
      reason: "agent_unavailable",
      detail: expect.stringMatching(/^The agent two met rate-limit\. The work resumes at .* UTC\.$/),
      pingOnce: null,
    });
  });

  test("a hold goes by the agent's own key, whatever other secrets a node has or has had", async () => {
    const nodeWith = (environment: object) => configWith({ environment });
    const key = { ANTHROPIC_API_KEY: "the-present-key" };
    const config = await nodeWith(key);
    await meet({ ...config, secrets: [...config.secrets, "a-key-from-before"] }, "one", failure("outage"));
    const chosen = async (environment: object) =>
      (await ask(await nodeWith(environment))).candidates[0].agent;
    expect(await chosen(key)).toBe("two");
    expect(await chosen({ ...key, GITHUB_TOKEN: "rotated", OPENAI_API_KEY: "rotated too" })).toBe("two");
    expect(await chosen({ ANTHROPIC_API_KEY: "the-next-key" })).toBe("one");
  });

  test.each([
    ["rate-limit", 0, undefined, 30_000],
    ["outage", 2, undefined, 120_000],
    ["outage", 20, undefined, HOUR],
    ["quota", 0, undefined, 300_000],
    ["quota", 0, -HOUR, 300_000],
    ["quota", 0, 5 * HOUR, 5 * HOUR],
    ["quota", 0, 9999 * HOUR, 32 * 24 * HOUR],
    ["auth", 0, undefined, HOUR],
  ] as const)(
    "%s after %i handovers, with a reset in %s ms, holds for %i ms",
    async (kind, handovers, resetIn, wait) => {
      const config = await configWith();
      const before = Date.now();
      await meet(config, "one", failure(kind, resetIn && before + resetIn), { handovers });
      const { until } = (await loadHold(redis, holdKeyOf(config, "one")))!;
      expect(until).toBeGreaterThanOrEqual(before + wait);
      expect(until).toBeLessThanOrEqual(Date.now() + wait);
    },
  );

  test("a hold ends by itself, and a crash places none", async () => {
    const config = await configWith({ top: "limits: { retryDelay: 10ms }" });
    await meet(config, "one", failure("outage"));
    await expect
      .poll(() => ask(config), { timeout: 10_000 })
      .toMatchObject({ candidates: [{ agent: "one" }] });
    const patient = await configWith();
    await meet(patient, "one", failure("crash"));
    expect(await ask(patient)).toMatchObject({ candidates: [{ agent: "one" }] });
  });

  test("a bad key holds until it changes, or until a retry gets through", async () => {
    const withKey = (key: string) =>
      configWith({ repo: "worker: one", agent: `env: { ANTHROPIC_API_KEY: ${key} }` });
    const config = await withKey("old");
    await meet(config, "one", failure("auth"));
    expect(await ask(config)).toMatchObject({ reason: "agent_credentials" });
    expect(await ask(await withKey("new"))).toMatchObject({ type: "admitted" });
    expect(await ask(config, { insist: true })).toMatchObject({ type: "admitted" });
    await meet(config, "one", FINISHED, { insist: true });
    expect(await ask(config)).toMatchObject({ type: "admitted" });
  });
});

test.each([
  [
    "day: { usd: 2 }",
    "daily_budget",
    "Today (UTC), all issues together have used $2.50 of a budget of $2.00.",
  ],
  [
    "day: { usd: 2 }, dispatch: { tokens: 1000 }",
    "budget_exhausted",
    "This issue has used 1,000 tokens of a budget of 1,000 tokens.",
  ],
])("%s keeps back even a run that insists", async (budgets, reason, detail) => {
  const nothing = { runs: 0, counted: 0, priced: 0, tokens: 0, usd: 0 };
  await charge(redis, dispatch.id, nothing, { ...nothing, tokens: 1000, usd: 2.5 });
  expect(await ask(await configWith({ top: `budgets: { ${budgets} }` }), { insist: true })).toMatchObject({
    reason,
    detail,
  });
});

describe("slots", () => {
  const repo = { name: "repo", limit: 1 };
  const agent = { name: "agent", limit: 1 };

  test.each([{ repo: "concurrency: 2" }, { agent: "concurrency: 2" }])(
    "nodes that race keep to %j",
    async (keys) => {
      const config = await configWith(keys);
      const answers = await Promise.all(
        ["a", "b", "c", "d"].map((node) => admit({ config, redis: server.client() }, dispatch, run, node)),
      );
      expect(answers.map(({ type }) => type).toSorted()).toEqual(["admitted", "admitted", "busy", "busy"]);
    },
  );

  test("are taken all or none, renewed by their holder, and given back", async () => {
    expect(await takeSlots(redis, [agent], "a", HOUR)).toBe(true);
    expect(await takeSlots(redis, [agent], "a", HOUR)).toBe(true);
    expect(await takeSlots(redis, [repo, agent], "b", HOUR)).toBe(false);
    await releaseSlots(redis, [agent], "a");
    expect(await takeSlots(redis, [repo, agent], "c", HOUR)).toBe(true);
  });

  test("of a dead node lapse", async () => {
    await takeSlots(redis, [repo], "dead", 20);
    await expect.poll(() => takeSlots(redis, [repo], "b", HOUR), { timeout: 10_000 }).toBe(true);
  });

  test("are no longer renewed once a shift has ended, or has failed to start", async () => {
    const config = await configWith();
    const duty = { dispatch, run, holder: "a", tell: async () => {}, log: pino({ level: "silent" }) };
    const start = (agentNamed) =>
      superviseAgents(
        { config, redis, redact: (text) => text, agentNamed },
        { type: "admitted", candidates: [{ agent: "one" }], slots: [repo] },
        duty,
      );
    await takeSlots(redis, [repo], "a", HOUR);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());

    expect(() =>
      start(() => {
        throw new Error("no such agent");
      }),
    ).toThrow("no such agent");
    const shift = start(() => scripted());
    expect(vi.getTimerCount()).toBe(1);
    shift.end();
    expect(vi.getTimerCount()).toBe(0);
    expect(await takeSlots(redis, [repo], "b", HOUR)).toBe(true);
  });
});

test("a repo's runs line up behind each other, and another repo starts level with the front", async () => {
  for (const [index, job] of ["a", "b", "c"].entries())
    expect(await placeInLine(redis, job, "busy")).toBe(index + 1);
  await leaveLine(redis, "a");
  expect(await placeInLine(redis, "d", "quiet")).toBe(2);
  expect(await placeInLine(redis, "c", "busy")).toBe(3);
  for (const job of ["b", "c", "d"]) await leaveLine(redis, job);
  expect(await placeInLine(redis, "e", "busy")).toBe(1);
});
