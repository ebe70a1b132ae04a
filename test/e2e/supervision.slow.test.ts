import { describe, expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld, type World, type WorldOptions } from "./support/world.js";

/** Agents `a` and `b`, which tell their runs apart by `NAME`. */
async function startCrew(config: object, options: WorldOptions & { a?: object } = {}) {
  const world = await startWorld({ ...options, idle: true });
  const { puppet } = world.settings.agents;
  const agents = { a: { ...puppet, env: { NAME: "a" }, ...options.a }, b: { ...puppet, env: { NAME: "b" } } };
  const settings = { agents, worker: "a", auditor: "b", ...config };
  await world.configure(settings);
  return { world, settings, service: await world.start() };
}

async function assigned(world: World, fields: object = {}) {
  const issue = await world.open({ ...ISSUE, ...fields });
  await issue.assign();
  return issue;
}

async function cancel(issue: Awaited<ReturnType<typeof assigned>>) {
  await issue.unassign();
  await issue.reaches("cancelled");
}

describe("outages", () => {
  test("the next agent in the list takes over, from the checkpoint, and keeps later issues too", async () => {
    const { world } = await startCrew({ worker: ["a", "b"] });
    const issue = await assigned(world);
    const limited = await world.worker();
    const complain = `countersign: ${JSON.stringify({ failure: "quota", resetAt: new Date(Date.now() + 3_600_000) })}\n`;
    limited.does({ files: { "half.txt": "half\n" }, complain, exitCode: 1 });

    const relief = await world.worker();
    expect([limited.env.NAME, relief.env.NAME, relief.read("half.txt")]).toEqual(["a", "b", "half\n"]);
    relief.does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });

    const later = await assigned(world);
    expect((await world.worker()).env.NAME).toBe("b");
    await cancel(later);
  });

  test("an auditor's quota makes the audit wait for the reset, and reruns no work", async () => {
    const { world } = await startCrew({});
    const issue = await assigned(world);
    (await world.worker()).does(GOOD_WORK);
    await issue.says("Work report");
    const resetAt = new Date(Date.now() + 3000);
    (await world.auditor()).isTurnedAway("quota", resetAt);

    (await world.auditor()).passes();
    await issue.says("Audit passed");
    const { history, attempt } = await issue.reaches("done");
    expect(attempt).toBe(1);
    const wait = history.findIndex(({ reason }) => reason === "agent_unavailable");
    expect(history[wait]).toMatchObject({ state: "waiting", note: expect.stringContaining("resumes at") });
    expect(history[wait + 1]!.state).toBe("auditing");
    expect(Date.parse(history[wait + 1]!.at)).toBeGreaterThanOrEqual(resetAt.getTime());
  });

  test("a bad key pings once and holds every issue, until the key changes", async () => {
    const { world, settings, service } = await startCrew({}, { limits: { concurrency: 1 } });
    const issues = [await assigned(world), await assigned(world), await assigned(world)];
    (await world.worker()).isTurnedAway("auth");
    for (const issue of issues)
      expect(await issue.reaches("waiting")).toMatchObject({ reason: "agent_credentials", attempt: 1 });

    await issues[0]!.comment("/countersign retry");
    (await world.worker()).isTurnedAway("auth");
    await until(
      "the second refusal",
      async () =>
        (await issues[0]!.is("waiting")).history.filter(({ event }) => event === "agent-unavailable").length >
        0,
    );
    await world.quiet();
    expect(world.slack.messages()).toMatchObject([{ text: expect.stringContaining("working key") }]);
    for (const issue of issues.slice(1)) await cancel(issue);

    await service.stop();
    await world.configure({
      ...settings,
      agents: { ...settings.agents, a: { ...settings.agents.a, env: { API_KEY: "a-new-key-that-works" } } },
    });
    await world.start();
    (await world.worker()).does(GOOD_WORK);
    expect(await passesAudit(world, issues[0]!)).toMatchObject({ attempt: 1 });
  });
});

describe("budgets", () => {
  test("a run is stopped as it reaches the dispatch's budget, with the figures and its files kept", async () => {
    const prices = { input: 2, output: 10 };
    const { world } = await startCrew({ budgets: { dispatch: { usd: 5 } } }, { a: { prices } });
    const issue = await assigned(world);
    const worker = await world.worker();
    worker.uses({ inputTokens: 1_000_000 });
    worker.uses({ inputTokens: 1_000_000, outputTokens: 400_000 });
    await worker.isKilled();

    expect(await issue.says("Stuck")).toContain("\\$6.00 of a budget of \\$5.00");
    const stuck = await issue.reaches("stuck");
    expect(stuck).toMatchObject({
      reason: "budget_exhausted",
      attempt: 1,
      cost: { usd: 6, tokens: 1_400_000 },
    });
  });

  test("the day's budget holds the next run and other issues, with one ping", async () => {
    const { world } = await startCrew({ budgets: { day: { tokens: 1000 } } });
    const first = await assigned(world);
    (await world.worker()).uses({ inputTokens: 900, outputTokens: 300 });
    const waiting = await first.reaches("waiting");
    expect(waiting).toMatchObject({
      reason: "daily_budget",
      detail: expect.stringContaining("1,200 tokens of a budget of 1,000"),
    });
    expect(await (await assigned(world)).reaches("waiting")).toMatchObject({ reason: "daily_budget" });
    await world.quiet();
    expect(world.slack.messages()).toHaveLength(1);
  });

  test("the verdict and the API show the cost, and an unknown one as unknown", async () => {
    const { world } = await startCrew({});
    const issue = await assigned(world);
    const worker = await world.worker();
    worker.uses({ inputTokens: 100, usd: 0.25 });
    worker.does(GOOD_WORK);
    await issue.says("Work report");
    const auditor = await world.auditor();
    auditor.uses({ inputTokens: 50, usd: 0.5 });
    auditor.fails("Not yet.");
    expect(await issue.says("Audit failed")).toContain("Cost so far: $0.75 (150 tokens).");

    (await world.worker()).does({ say: "I say nothing of my cost." });
    await issue.says("Work report");
    (await world.auditor()).passes();
    expect(await issue.says("Audit passed")).toContain("Cost so far: at least $0.75");
    expect((await issue.reaches("done")).cost).toEqual({
      usd: null,
      tokens: null,
      atLeast: { usd: 0.75, tokens: 150 },
    });
  });
});

describe("tiers and turns", () => {
  test("a label or an estimate chooses the agent and its model, and rework moves up a tier", async () => {
    const tiers = { small: { model: "quick" }, large: { worker: "b", model: "deep" } };
    const { world } = await startCrew(
      { tiers },
      { tracker: "linear", repo: { tierUp: true, tiers: { medium: { model: "usual" } } } },
    );
    const choice = async () => {
      const run = await world.worker();
      return { run, chosen: `${run.env.NAME} ${run.env.COUNTERSIGN_MODEL}` };
    };
    for (const [fields, chosen] of [
      [{ labels: ["Size: L"], estimate: 1 }, "b deep"],
      [{ estimate: 13 }, "b deep"],
      [{}, "a usual"],
    ] as const) {
      const issue = await assigned(world, fields);
      expect((await choice()).chosen).toBe(chosen);
      await cancel(issue);
    }

    const issue = await assigned(world, { estimate: 1 });
    const first = await choice();
    first.run.does({ say: "Nothing to do." });
    await issue.says("Work report");
    await issue.says("Audit failed");
    const second = await choice();
    expect([first.chosen, second.chosen]).toEqual(["a quick", "a usual"]);
    expect(second.run.prompt).toContain("Nothing to do.");
    expect(await issue.reaches("working")).toMatchObject({ tier: "medium" });
  });

  test("urgent issues go first, and a busy repo does not starve another", async () => {
    const repos = { "acme/api": { linear: { teams: ["ENG"] } }, "acme/web": {} };
    const { world } = await startCrew({ repos }, { limits: { concurrency: 1 } });
    const issues = new Map();
    const queued = () => world.store.zcard("cs:line");
    for (const fields of [{}, {}, {}, {}, { repo: "acme/web" }, { labels: ["urgent"] }]) {
      const issue = await assigned(world, fields);
      await (issues.size === 0
        ? issue.is("working")
        : until("its place in line", async () => (await queued()) === issues.size));
      issues.set(issue.identifier, issue);
    }

    const order: string[] = [];
    while (order.length < issues.size) {
      order.push((await world.worker()).env.COUNTERSIGN_ISSUE!);
      await cancel(issues.get(order.at(-1)));
    }
    expect(order).toEqual([
      "acme/api#1",
      "acme/api#5",
      "acme/api#2",
      "acme/web#1",
      "acme/api#3",
      "acme/api#4",
    ]);
  });

  test.each([
    ["repo", { repo: { concurrency: 1 } }],
    ["agent", { a: { concurrency: 1 } }],
  ])("a limit for one %s holds across nodes", async (_, options) => {
    const { world, settings } = await startCrew({}, options);
    await world.configure({ ...settings, dataDir: "another-disk" });
    await world.start("worker");
    const first = await assigned(world);
    const running = await world.worker();
    const second = await assigned(world);
    await until("the second run to be put off", () => world.store.zcard("cs:queue:agents:delayed"));
    await second.reaches("dispatched");

    await cancel(first);
    await running.isKilled();
    expect((await world.worker()).env.COUNTERSIGN_ISSUE).toBe(second.identifier);
    await second.reaches("working");
  });
});
