import { once } from "node:events";
import { chmod, mkdir, readdir, writeFile } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS, type World } from "./support/world.js";

const FOR_GOOD = 100_000;

function pings({ slack }: World) {
  return slack.messages().map(({ text }) => text);
}

function statusOf(issue: { comments(): { body: string }[] }) {
  return issue.comments().find(({ body }) => body.startsWith("## Countersign"))?.body ?? "";
}

async function atWork(world: World) {
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  await world.quiet();
  return { issue, worker };
}

async function rejectPushes({ remote }: World, refs: string) {
  const hook = join(remote.path, "hooks", "update");
  await writeFile(hook, `#!/bin/sh\ncase "$1" in ${refs}) echo "not by the rules"; exit 1;; esac\n`);
  await chmod(hook, 0o755);
  return () => chmod(hook, 0o644);
}

test("work that ends during a git outage waits on the node, holds up nobody, and outlasts a restart", async () => {
  const world = await startWorld({ idle: true, limits: { concurrency: 1, lease: "4s" } });
  await world.configure({ repos: { ...world.settings.repos, "acme/web": { url: world.remote.path } } });
  const service = await world.start();
  const { issue, worker } = await atWork(world);
  const recover = world.github.failNext({ on: "git-push", as: 503, times: FOR_GOOD });
  worker.does(GOOD_WORK);
  await until("the status to say why", () => /kept on the node.*503/.test(statusOf(issue)));
  await until("the ping", () => pings(world).length > 0);

  const other = world.follow(await world.github.openIssue({ title: "Elsewhere", repo: "acme/web" }));
  await other.assign();
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, other);

  await service.stop();
  recover();
  await world.start();
  expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });
  expect(pings(world)).toEqual([expect.stringContaining("kept on the node")]);
  expect(await readdir(join(world.dir, ".countersign", "results"))).toEqual([]);
});

test("one refusal of a fresh token, as the worker ends and at the delivery, repeats no agent", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  world.github.failNext({ on: "git-push", as: 403 });
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  const auditor = await world.auditor();
  world.github.failNext({ on: "create-pull-request", as: 403 });
  auditor.passes();
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({ round: 1, attempt: 1 });
});

test("work that is stopped during an outage is there for the next round", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  const recover = world.github.failNext({ on: "git-push", as: 503, times: FOR_GOOD });
  worker.write("half.txt", "half done\n");
  await world.cli("stop", issue.identifier);
  await issue.reaches("cancelled");
  await issue.comment("/countersign retry");
  await issue.reaches("dispatched");
  await until("the ping", () => pings(world).some((text) => text.includes("kept on the node")));
  recover();

  const next = await world.worker();
  expect(next.read("half.txt")).toBe("half done\n");
  next.does(GOOD_WORK);
  await passesAudit(world, issue);
});

test("work that ends while Redis is full, for longer than a lease, is stored when there is room", async () => {
  const world = await startWorld({ limits: { lease: "4s" } });
  const { issue, worker } = await atWork(world);
  await world.store.config("SET", "maxmemory", "1");
  worker.uses({ inputTokens: 700, usd: 0.5 });
  worker.does(GOOD_WORK);
  const refusals = () =>
    world.logs.filter((line) => line.includes('"dispatch"') && line.includes("Redis is full"));
  await until("six refused tries", () => refusals().length >= 7);
  await world.store.config("SET", "maxmemory", "0");

  const done = await passesAudit(world, issue);
  expect(done.history.map(({ event }) => event)).not.toContain("run-failed");
  expect(done.status).toContain("0.50");
});

test.each([500, "proxy-page"] as const)(
  "a delivery that meets %s is waited out, with one ping",
  async (as) => {
    const world = await startWorld();
    const { issue, worker } = await atWork(world);
    const recover = world.github.failNext({ on: "create-pull-request", as, times: FOR_GOOD });
    worker.does(GOOD_WORK);
    await issue.says("Work report");
    (await world.auditor()).passes();
    await issue.says("Audit passed");

    const tries = () =>
      world.github.requests().filter(({ operation }) => operation === "create-pull-request");
    await until("more tries than a failure gets", () => tries().length > 7);
    expect(statusOf(issue)).toContain("Waiting for GitHub");
    recover();
    expect((await issue.reaches("done")).status).not.toContain("Waiting for");
    await world.quiet();
    expect(pings(world)).toEqual([expect.stringContaining("Waiting for GitHub")]);
    expect(pings(world)[0]).not.toMatch(/credential|permission/i);
  },
);

test.each(TRACKERS)(
  "nothing runs while %s cannot give the issue, and all goes on when it can",
  async (tracker) => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    world.tracker.failNext({ on: "read-issue", times: 9 });
    await issue.assign();
    await until("the ping", () => pings(world).some((text) => text.includes("to work again")));
    (await world.worker()).does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1, round: 1 });
  },
);

test("retry goes on at the delivery that failed, unless more has been asked for since", async () => {
  const world = await startWorld();
  const allow = await rejectPushes(world, "refs/heads/*");
  const { issue, worker } = await atWork(world);
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  await issue.says("Stuck");

  await issue.comment("And sign it.");
  await issue.comment("/countersign retry");
  const again = await world.worker();
  expect(again.prompt).toContain("And sign it.");
  again.does({ files: { "greeting.txt": "hello, friend. Yours, us\n" } });
  await issue.says("Work report");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  await issue.says("Stuck");

  await allow();
  await issue.comment("/countersign retry");
  const done = await issue.reaches("done");
  expect(done).toMatchObject({ round: 1, attempt: 1 });
  expect(await world.remote.git("show", `${done.branch}:greeting.txt`)).toContain("Yours, us");
});

test("retry after an auditor's failures asks the auditor, and not the worker", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  for (let run = 0; run < 3; run += 1) (await world.auditor()).does({ exitCode: 1 });
  await issue.says("Stuck");
  await issue.comment("/countersign retry");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({ round: 1, attempt: 1 });
});

test("a remote that never answers holds up no other repo, is tried again, and is left on stop", async () => {
  const sockets: Socket[] = [];
  const silent = createServer((socket) => sockets.push(socket.on("error", () => socket.destroy()).resume()));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const url = `http://localhost:${(silent.address() as { port: number }).port}/web.git`;
  const world = await startWorld({ idle: true, limits: { concurrency: 1 } });
  const repos = { ...world.settings.repos, "acme/web": { url, base: "main" } };
  await world.configure({ repos });
  const service = await world.start();

  const stalled = [];
  for (const title of ["One", "Two"]) {
    stalled.push(world.follow(await world.github.openIssue({ title, repo: "acme/web" })));
    await stalled.at(-1).assign();
  }
  await until("the request", () => sockets.length > 0);
  const { issue, worker } = await atWork(world);
  worker.does(GOOD_WORK);
  await passesAudit(world, issue);
  expect(sockets.map(({ closed }) => closed)).toEqual([false]);

  for (const one of stalled) await one.comment("/countersign stop");
  for (const one of stalled) await one.reaches("cancelled");
  await until("git and its helper to end", () => sockets.every(({ closed }) => closed));

  await service.stop();
  await world.configure({ repos, limits: { ...world.settings.limits, silence: "25s" } });
  await world.start();
  await stalled[0].comment("/countersign retry");
  await until("the stall to be named", async () => {
    const { history } = await stalled[0].is("dispatched");
    return history.some(({ note }) => note?.includes("no progress for 5s"));
  });
  await stalled[0].comment("/countersign stop");
  await stalled[0].reaches("cancelled");
});

test("the locks that a killed git left in a mirror stop nothing", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  const mirror = join(world.dir, ".countersign", "mirrors", "acme%2Fapi.git");
  await mkdir(join(mirror, "refs", "heads"), { recursive: true });
  for (const lock of ["refs/heads/main.lock", "packed-refs.lock"]) await writeFile(join(mirror, lock), "");
  await world.remote.push({ "other.txt": "other\n" });
  worker.does(GOOD_WORK);
  expect((await passesAudit(world, issue)).history.map(({ event }) => event)).not.toContain("run-failed");
});

test("what the remote could never take stops before an agent is paid, with the real cause", async () => {
  const world = await startWorld();
  await world.remote.git("branch", "countersign", "main");
  const issue = await world.open();
  await issue.assign();
  expect(await issue.says("Stuck")).toMatch(/branch named `countersign`[\s\S]*Rename or delete that branch/);
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "branch_blocked" });

  await world.remote.git("branch", "--delete", "countersign");
  await rejectPushes(world, "refs/countersign/*");
  await issue.comment("/countersign retry");
  expect(await issue.says("Stuck")).toMatch(/no worker was started[\s\S]*not by the rules/);
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "push_rejected" });
});

test("a remote that has just taken work gets no trial push, until it rejects one", async () => {
  const world = await startWorld();
  const first = await atWork(world);
  first.worker.does(GOOD_WORK);
  await passesAudit(world, first.issue);

  const blocked = await world.open();
  await world.remote.git("branch", "countersign/3-greet-people-warmly/below", "main");
  await blocked.assign();
  expect(await blocked.says("Stuck")).toContain("branch named `countersign/3-greet-people-warmly/below`");
  await blocked.reaches("stuck");

  await rejectPushes(world, "refs/countersign/*");
  const second = await atWork(world);
  second.worker.does(GOOD_WORK);
  expect(await second.issue.says("Stuck")).toContain("kept on the node");
  await second.issue.reaches("stuck");

  const third = await world.open();
  await third.assign();
  expect(await third.says("Stuck")).toContain("no worker was started");
  await third.reaches("stuck");
});

test("work that the remote rejects stays on the node, and work that is empty cannot be published", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  worker.does({ say: '{ "status": "blocked", "text": "The issue contradicts a test." }' });
  expect(await issue.says("Stuck")).not.toMatch(/publish|git fetch/);
  await issue.comment("/countersign publish");
  expect(await issue.says("Answer")).toContain("no work to publish");

  await issue.comment("/countersign retry");
  const second = await world.worker();
  const allow = await rejectPushes(world, "refs/countersign/*");
  second.does(GOOD_WORK);
  expect(await issue.says("Stuck")).toMatch(/not by the rules[\s\S]*kept on the node/);
  await allow();
  await issue.comment("/countersign retry");
  const third = await world.worker();
  expect(third.read("greeting.txt")).toBe("hello, friend\n");
  third.does({ say: "It was all there." });
  await passesAudit(world, issue);
});

test("a round that is asked for during a publish follows it", async () => {
  const world = await startWorld();
  const { issue, worker } = await atWork(world);
  worker.does({ ...GOOD_WORK, say: '{ "status": "blocked", "text": "Which tone?" }' });
  await issue.says("Stuck");
  const recover = world.github.failNext({ on: "create-pull-request", times: FOR_GOOD });
  await issue.comment("/countersign publish");
  await world.quiet();
  await issue.comment("/countersign retry Warmly.");
  await issue.reaches("dispatched");
  recover();
  expect(await issue.says("Answer")).toContain("The work is published");
  (await world.worker()).does({ files: { "greeting.txt": "hello, dear friend\n" } });
  await passesAudit(world, issue);
  expect(world.github.pullRequests()).toHaveLength(1);
});
