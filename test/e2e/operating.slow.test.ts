import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startSlack } from "../stand-ins/chat/index.js";
import { startTestRedis } from "../support/redis.js";
import { until } from "./support/until.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld } from "./support/world.js";

test("a stage keeps the config that it started with, and the next one gets the reloaded config", async () => {
  const world = await startWorld({ idle: true });
  const [prompts, started, gate] = ["mine.yaml", "started", "gate"].map((name) => join(world.dir, name));
  const words = (text: string) => `worker: { system: ${text} }\naudit: { system: ${text} }`;
  await writeFile(prompts, words("First words."));
  const check = `touch ${started}; until [ -e ${gate} ]; do sleep 0.05; done`;
  await world.configure({
    prompts,
    repos: { "acme/api": { ...world.settings.repos["acme/api"], checks: { test: check } } },
  });
  await world.start("all", { reloading: true });
  const issue = world.follow(await world.github.openIssue(ISSUE));
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");

  await until("the audit's check", () => existsSync(started));
  await writeFile(prompts, words("Second words."));
  await until("a reload", () => world.logs.some((line) => line.includes("reloaded the config")));
  await writeFile(gate, "");
  const auditor = await world.auditor();
  expect(auditor.prompt).toContain("First words.");

  auditor.fails("The greeting is too short.");
  await issue.says("Audit failed");
  const worker = await world.worker();
  expect(worker.prompt).toContain("Second words.");
  worker.does({ files: { "greeting.txt": "hello, dear friend\n" } });
  await passesAudit(world, issue);
});

test("edits to the config and the prompts take effect, a broken one does not, and the metrics tell of the work", async () => {
  const world = await startWorld({ idle: true });
  await world.start("all", { reloading: true });
  const reloads = (count: number) =>
    until(
      "a reload",
      () => world.logs.filter((line) => line.includes("reloaded the config")).length >= count,
    );
  const prompts = join(world.dir, "mine.yaml");
  await writeFile(prompts, "worker: { system: First words. }");
  const secret = "a-key-that-came-later";
  await world.configure({
    prompts,
    repos: { ...world.settings.repos, "acme/web": {} },
    agents: { renamed: { ...world.settings.agents.puppet, env: { API_KEY: secret } } },
    workflows: { solo: { labels: ["solo"], steps: [{ name: "only" }] } },
    limits: { ...world.settings.limits, reworks: 0 },
  });
  await reloads(1);
  expect(world.logs.join("")).toMatch(/"keys":\["limits"\].*only with a restart/);
  await writeFile(prompts, "worker: { system: Second words. }");
  await reloads(2);
  await writeFile(prompts, "worker:\n  system: '{{titel}}'");
  const refusal = await until("the refusal", async () => (await world.api("/ignored")).body.items[0]);
  expect(refusal).toMatchObject({
    reason: "config_refused",
    detail: expect.stringMatching(/last good config.*mine.yaml:2/s),
  });

  expect((await world.cli("list", "--ignored")).stdout).toContain("config_refused");

  const issue = world.follow(await world.github.openIssue({ ...ISSUE, repo: "acme/web", labels: ["solo"] }));
  await issue.assign();
  const worker = await world.worker();
  expect(worker.prompt).toContain("Second words.");
  expect(worker.env).toMatchObject({ API_KEY: secret, COUNTERSIGN_STEP: "only" });
  worker.uses({ usd: 0.5 });
  worker.does({ ...GOOD_WORK, complain: `${secret}\n` });
  const done = await passesAudit(world, issue);
  expect(done).toMatchObject({ repo: "acme/web", maxAttempts: 3 });
  expect((await world.api(`/dispatches/${done.id}/logs`)).body.items).toContainEqual(
    expect.objectContaining({ text: "[redacted]" }),
  );

  const metrics = (token: string) =>
    fetch(`${world.url()}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  expect((await metrics("wrong")).status).toBe(401);
  const text = await (await metrics(world.settings.server.token)).text();
  for (const line of [
    /webhooks_total\{tracker="github",status="200"\} [1-9]/,
    /dispatches\{state="done"\} 1/,
    /queue_depth\{queue="agents",status="waiting"\} 0/,
    /queue_age_seconds\{queue="agents"\} 0/,
    /stage_duration_seconds_count\{stage="audit",outcome="audit-finished"\} 1/,
    /verdicts_total\{verdict="pass"\} 1/,
    /grades_total\{grade="judged"\} 1/,
    /cost_today_dollars 0.5/,
    /tracker_quota_remaining\{tracker="github"\} [1-9]/,
  ]) {
    expect(text).toMatch(line);
  }
});

test("a channel, an agent and a repo can come and go while a dispatch uses them", async () => {
  const world = await startWorld({ idle: true, config: { notify: [] } });
  await world.start("all", { reloading: true });
  const reloads = () => world.logs.filter((line) => line.includes("reloaded the config")).length;
  async function reloaded(edit: () => Promise<void>) {
    const before = reloads();
    await edit();
    await until("a reload", () => reloads() > before);
  }
  const ignored = (reason: string) =>
    until(reason, async () =>
      (await world.api("/ignored")).body.items.find((item) => item.reason === reason),
    );
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();

  const prompts = join(world.dir, "later.yaml");
  const changes = { prompts, agents: { other: world.settings.agents.puppet } };
  const failing = await startSlack();
  onTestFinished(() => failing.stop());
  failing.failNext(...Array.from({ length: 50 }, () => ({ status: 500 })));
  const notify = [world.slack, failing].map(({ url }) => ({ kind: "slack", url }));
  await world.configure({ ...changes, repos: { "acme/web": { linear: { teams: ["ENG"] } } }, notify });
  expect((await ignored("config_refused")).detail).toContain("later.yaml does not exist");
  await reloaded(() => writeFile(prompts, ""));

  worker.does(GOOD_WORK);
  const { text } = await until("the ping", () => world.slack.messages()[0]);
  expect(text).toContain(issue.identifier);
  expect(text).toMatch(/kept on the node.*acme\/api is no longer in the config. Put it back/);

  await reloaded(() =>
    world.configure({ ...changes, repos: { "Acme/API": world.settings.repos["acme/api"] } }),
  );
  expect((await ignored("ping_failed")).detail).toMatch(/channel slack-\w+ is no longer in the config/);
  expect(await passesAudit(world, issue)).toMatchObject({ pullRequest: expect.stringContaining("/pull/") });
});

test("work can be seen and stopped while the config is broken, and the issue and the channels are told", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "question", "text": "Why?" }' });
  await issue.says("Question");
  await until("the ping", () => world.slack.messages()[0]);
  const good = await readFile(world.configFile, "utf8");

  for (const broken of [
    `${good}limts: {}\n`,
    good.replace("token: the-api", "token: ${NOT_SET}"),
    `budgets: { day: [\n${good}\tno: "yaml`,
    JSON.stringify({ ...world.settings, prompts: "missing.yaml" }),
  ]) {
    await writeFile(world.configFile, broken);
    for (const args of [["list"], ["show", "#1"], ["logs", issue.identifier]]) {
      expect(await world.cli(...args), broken).toMatchObject({
        code: 0,
        stdout: expect.stringContaining(args[0] === "logs" ? "Why?" : issue.identifier),
        stderr: expect.stringContaining("the config has problems"),
      });
    }
  }
  expect((await world.cli("retry", issue.identifier)).code).toBe(2);
  expect((await world.cli("stop", issue.identifier)).code).toBe(0);
  expect((await issue.reaches("cancelled")).status).toContain("Stopped by the operator");
  expect((await until("the end", () => world.slack.messages()[1])).text).toContain("Resolved");

  await writeFile(world.configFile, good.replace("redis:", "reddis:"));
  expect(await world.cli("list")).toMatchObject({ code: 2, stderr: expect.stringContaining("reddis") });
});

test("a second service is refused a dataDir that is in use, whichever Redis it has", async () => {
  const world = await startWorld();
  const other = await startTestRedis();
  onTestFinished(() => other.stop());
  await expect(world.start("worker")).rejects.toThrow("Another Countersign service is using");
  await world.configure({ redis: other.url });
  await expect(world.start()).rejects.toThrow("give this one its own `dataDir`");
  await world.configure();
  await world.service!.stop();
  await world.start();
});
