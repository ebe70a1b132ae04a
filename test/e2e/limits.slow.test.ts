import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, type World } from "./support/world.js";

const BLOCKED = { say: '{ "status": "blocked", "text": "No." }' };

function pinged(world: World, words: string) {
  return until(`a ping with "${words}"`, () =>
    world.slack.messages().find(({ text }) => text.includes(words)),
  );
}

test("a comment that is refused for good pings, blocks no other, and can be sent again", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  await issue.reaches("working");
  world.github.failNext({ on: "create-comment", as: 422 });
  worker.does(GOOD_WORK);
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  expect((await issue.reaches("done")).failedWrites).toMatchObject([{ kind: "comment" }]);
  expect((await pinged(world, "set aside")).text).toContain("countersign resend");

  expect((await world.cli("resend", issue.identifier)).code).toBe(0);
  await issue.says("Work report");
  expect(await issue.reaches("done")).toMatchObject({ round: 1, failedWrites: [] });
});

test("a loop of requests trips the breaker on runs, and then the one on comments", async () => {
  const world = await startWorld({ limits: { runsPerHour: 1, commentsPerHour: 2 } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(BLOCKED);
  await issue.says("Stuck");
  await issue.comment("@acme-bot again");
  expect(await issue.says("Stuck")).toContain("looks like a loop");
  await issue.comment("@acme-bot and again");
  await until("a comment to be dropped", async () => (await world.ignored(issue)).includes("loop_breaker"));
  expect(world.slack.messages().filter(({ text }) => text.includes("looks like a loop"))).toHaveLength(1);
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "loop_breaker", round: 3 });
  const { id } = await issue.is("stuck");
  await world.quiet();
  expect((await world.api(`/dispatches/${id}/conversation`)).body.items.at(-1).unposted).toBe("failed");

  await world.cli("retry", issue.identifier);
  await world.worker();
  await issue.reaches("working");
});

test("an account that answers every comment makes a handful of pings, and then no more", async () => {
  const world = await startWorld({ limits: { runsPerHour: 5, commentsPerHour: 12 } });
  const issue = await world.open();
  await issue.assign();
  for (let turn = 0; turn < 12; turn += 1) {
    if (turn < 5) (await world.worker()).does(BLOCKED);
    await issue.says("Stuck");
    await world.quiet();
    await issue.comment("@acme-bot Thank you for your message.");
  }
  await until("the loop to be cut", async () => (await world.ignored(issue)).includes("loop_breaker"));
  await issue.reaches("stuck");
  const headings = world.slack.messages().map(({ text }) => /^\*(.*?):/.exec(text)?.[1]);
  expect(headings).toEqual(["Stuck", "Resolved", "Stuck", "Resolved", "Stuck"]);
});

test("retention leaves a tombstone and a clean remote and disk, and spares what is live", async () => {
  const world = await startWorld();
  const [old, live] = [await world.open(), await world.open()];
  await old.assign();
  (await world.worker()).does(GOOD_WORK);
  const done = await passesAudit(world, old);
  await live.assign();
  (await world.worker()).does({
    files: { "draft.txt": "" },
    say: '{ "status": "question", "text": "Why?" }',
  });
  await live.says("Question");
  const waiting = await live.reaches("waiting");
  await world.service!.stop();

  const crashed = join(world.dir, ".countersign/runs/left-by-a-crash");
  await mkdir(crashed);
  const retention = { dispatches: "1ms", checkouts: "1ms", mirrors: "1ms" };
  await world.configure({ retention, limits: { sweep: "50ms" } });
  await world.start();
  const refs = () => world.remote.git("for-each-ref", "--format=%(refname)", "refs/countersign");
  await until("the old refs to go", async () => (await refs()) === waiting.checkpoint);
  const caches = [
    crashed,
    join(world.dir, ".countersign/homes", done.id),
    join(world.dir, ".countersign/mirrors/acme%2Fapi.git"),
  ];
  await until("the disk to be cleared", () => !caches.some(existsSync));
  expect((await world.api("/dispatches")).body.items).toMatchObject([{ issue: live.identifier }]);
  expect(await world.store.keys(`cs:[ht]*:${done.id}`)).toEqual([]);

  await world.store.del([
    ...(await world.store.keys("cs:received:*")),
    ...(await world.store.keys("cs:applied:*")),
  ]);
  await world.github.redeliverAll();
  await world.quiet();
  expect(await old.is("done")).toMatchObject({
    round: 1,
    pullRequest: done.pullRequest,
    audit: null,
    history: [],
  });
});

test("retention spares a mirror while old refs are being deleted through it", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
  await world.service!.stop();

  const [held, released] = [join(world.dir, "held"), join(world.dir, "released")];
  const hook = `#!/bin/sh
    touch '${held}'
    for try in $(seq 1200); do [ -e '${released}' ] && break; sleep 0.05; done`;
  await writeFile(join(world.remote.path, "hooks/pre-receive"), hook, { mode: 0o755 });
  const retention = { dispatches: "1ms", checkouts: "1ms", mirrors: "1ms" };
  await world.configure({ retention, limits: { sweep: "50ms" } });
  await world.start();
  await until("the deletion to reach the remote", () => existsSync(held));

  // Once the second has gone, a whole pass over the disk is done.
  for (const name of ["first", "second"]) {
    const crashed = join(world.dir, ".countersign/runs", name);
    await mkdir(crashed);
    await until(`the ${name} checkout to go`, () => !existsSync(crashed));
  }
  const mirror = join(world.dir, ".countersign/mirrors/acme%2Fapi.git");
  expect(existsSync(mirror)).toBe(true);
  await writeFile(released, "");
  await until("the mirror to go", () => !existsSync(mirror));
});

test("a full disk and a full Redis say so, and a Redis that evicts is warned of", async () => {
  const world = await startWorld({ idle: true, limits: { freeDiskMb: 1e12 } });
  await world.store.config("SET", "maxmemory-policy", "allkeys-lru");
  await world.store.config("SET", "appendonly", "no");
  await world.start();
  expect(world.logs.join("")).toMatch(/may evict dispatches[\s\S]*appendonly yes/);

  const issue = await world.open();
  await issue.assign();
  expect(await issue.says("Stuck")).toMatch(/disk of the node .* is full/);
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "infrastructure", attempt: 1 });
  await world.quiet();

  await world.store.config("SET", "maxmemory-policy", "noeviction");
  await world.store.config("SET", "maxmemory", "1");
  const ready = await fetch(`${world.url()}/readyz`);
  expect([ready.status, await ready.text()]).toEqual([503, expect.stringContaining("Redis is full")]);
  const statuses: number[] = [];
  world.github.routeWebhooks(async (send) => void statuses.push(await send(world.url())));
  await issue.comment("/countersign retry");
  expect(statuses).toEqual([503]);
  await world.store.config("SET", "maxmemory", "0");
});
