import { chmod, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS } from "./support/world.js";

describe.each(TRACKERS)("on %s", (tracker) => {
  test("a failed fetch, a crashed worker, a lost reply and an unreadable verdict cost no attempt", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    world.tracker.failNext({ on: "read-issue", times: 2 });
    await issue.assign();

    (await world.worker()).does({
      files: { "half.txt": "half done\n" },
      complain: "out of cheese",
      exitCode: 3,
    });
    const rerun = await world.worker();
    expect(rerun.prompt).toMatch(/exited with code 3[\s\S]*out of cheese/);
    expect(rerun.read("half.txt")).toBe("half done\n");
    await world.quiet();
    world.tracker.failNext({ on: "create-comment", when: "after" });
    rerun.does(GOOD_WORK);
    await issue.says("Work report");

    const first = await world.auditor();
    first.does({ say: first.verdict({ pass: "true" }) });
    const second = await world.auditor();
    expect(second.env.COUNTERSIGN_AUDIT_ID).not.toBe(first.env.COUNTERSIGN_AUDIT_ID);
    expect(second.prompt).toContain("could not be read");
    second.passes();
    await issue.says("Audit passed");
    expect(await issue.reaches("done")).toMatchObject({ attempt: 1 });
  });

  test("a worker that keeps dying ends in stuck, with the cause", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does({ signal: "SIGKILL" });
    const second = await world.worker();
    expect(second.prompt).toContain("was killed by SIGKILL");
    second.does({ exitCode: 1 });
    (await world.worker()).does({ complain: "no such model", exitCode: 7 });

    expect(await issue.says("Stuck")).toMatch(/exited with code 7[\s\S]*SIGKILL[\s\S]*no such model/);
    expect(await issue.reaches("stuck")).toMatchObject({ reason: "worker_failed", attempt: 1 });
    await until("the ping", () =>
      world.slack.messages().some(({ text }) => text.includes("exited with code 7")),
    );
  });

  test("verdicts that stay unreadable end in stuck, and never in a pass or a rework", async () => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does(GOOD_WORK);
    await issue.says("Work report");

    const echo = await world.auditor();
    echo.does({ say: echo.prompt });
    const crashed = await world.auditor();
    crashed.does({ say: crashed.verdict(), exitCode: 1 });
    (await world.auditor()).passes({
      criteria: [{ criterion: "Friendly", status: "met", evidence: ["greeting.txt:2"] }],
    });

    expect(await issue.says("Stuck")).toContain("greeting.txt:2");
    expect(await issue.reaches("stuck")).toMatchObject({ reason: "verdict_unreadable", attempt: 1 });
    expect(await world.remote.branches()).toEqual(["main"]);
  });

  test.each([
    ["unassign", "unassigned"],
    ["close", "closed"],
  ] as const)("%s cancels the work and kills the agent", async (gesture, reason) => {
    const world = await startWorld({ tracker });
    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does(GOOD_WORK);
    await issue.says("Work report");
    const auditor = await world.auditor();
    await issue[gesture]();
    await auditor.isKilled();
    expect(await issue.reaches("cancelled")).toMatchObject({ reason });
    expect(await world.remote.branches()).toEqual(["main"]);

    if (gesture === "close") return;
    await issue.assign();
    const worker = await world.worker();
    expect(worker.read("greeting.txt")).toBe("hello, friend\n");
    worker.does({ say: "Nothing was left to do." });
    expect(await passesAudit(world, issue)).toMatchObject({ round: 2 });
  });
});

test("nothing runs on an issue that the bot may not read", async () => {
  const world = await startWorld();
  const issue = await world.open();
  world.github.failNext({ on: "read-issue", as: 403, times: 100 });
  await issue.assign();

  expect(await issue.says("Stuck")).toContain("The issue could not be read");
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "task_unreadable" });
});

test("a worker that overruns is killed, and told so on its next run", async () => {
  const script =
    'if grep "timed out after" >&2; then echo "{\\"status\\":\\"blocked\\",\\"text\\":\\"I was told.\\"}"; else sleep 600; fi';
  const agents = { slow: { kind: "command", command: ["sh", "-c", script] } };
  const world = await startWorld({ limits: { run: "2s" }, config: { agents } });
  const issue = await world.open();
  await issue.assign();
  expect(await issue.says("Stuck")).toContain("I was told.");
  const stuck = await issue.reaches("stuck");
  expect(stuck).toMatchObject({ reason: "blocked", attempt: 1 });
  expect(stuck.history.map(({ note }) => note)).toContain("The worker timed out after 2s.");
});

test("a setup that fails on the base runs no agent and blames nobody, and the teardown still runs", async () => {
  const world = await startWorld({ idle: true });
  const teardown = `echo down >> ${join(world.dir, "teardowns")}`;
  await world.configure({
    linear: undefined,
    repos: { "acme/api": { setup: "echo registry is down; exit 9", teardown } },
  });
  await world.start();
  const issue = await world.open();
  await issue.assign();
  const waiting = await issue.reaches("waiting");
  expect(waiting).toMatchObject({ reason: "base_broken", attempt: 1 });
  expect(waiting.status).toMatch(/`setup` exited with code 9[\s\S]*registry is down/);
  expect(await readFile(join(world.dir, "teardowns"), "utf8")).toBe("down\n".repeat(3));
});

test("a worker that breaks the setup fails the audit, and gets to repair it", async () => {
  const world = await startWorld({
    files: { "setup.sh": "true\n" },
    repo: { setup: "sh setup.sh", setupEnv: { NPM_TOKEN: "only-for-the-setup" } },
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { "setup.sh": "echo bad lockfile $NPM_TOKEN; exit 1\n" } });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain("bad lockfile");
  const repairer = await world.worker();
  expect(repairer.prompt).toMatch(/broken the setup[\s\S]*bad lockfile/);
  expect(repairer.prompt + JSON.stringify(repairer.env)).not.toContain("only-for-the-setup");
  repairer.does({ files: { ...GOOD_WORK.files, "setup.sh": "true\n" } });
  await passesAudit(world, issue);
});

test("checks see only what was committed", async () => {
  const world = await startWorld({
    files: { ".gitignore": "local/\n" },
    repo: { checks: { test: "! test -e local/patched" } },
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ files: { ...GOOD_WORK.files, "local/patched": "" } });
  expect((await passesAudit(world, issue)).audit).toMatchObject({ checks: [{ status: "passed" }] });
});

test("lost replies from GitHub make one pull request and one status", async () => {
  const world = await startWorld();
  world.github.failNext({ on: "create-status", when: "after" });
  world.github.failNext({ on: "create-pull-request", when: "after" });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  const done = await passesAudit(world, issue);
  expect(world.github.pullRequests()).toHaveLength(1);
  expect(world.github.statuses(done.commit!)).toHaveLength(1);
});

test("work that the remote refuses is stuck, not done", async () => {
  const world = await startWorld();
  const hook = join(world.remote.path, "hooks", "update");
  await writeFile(hook, '#!/bin/sh\ncase "$1" in refs/heads/*) echo "branches are frozen"; exit 1;; esac\n');
  await chmod(hook, 0o755);
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  expect(await issue.says("Stuck")).toContain("branches are frozen");
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "delivery_failed", branch: null });
});

test("a ping outlasts a chat service's outage", async () => {
  const world = await startWorld();
  world.slack.failNext({ status: 500 }, "drop");
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "blocked", "text": "The issue contradicts a test." }' });
  await issue.says("Stuck");
  await issue.reaches("stuck");
  await world.quiet();
  expect(world.slack.messages()).toMatchObject([{ text: expect.stringContaining("contradicts a test") }]);
});

test("a verdict waits for a refused token to work again", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  await world.quiet();
  world.github.failNext({ on: "create-comment", as: 401, times: 2 });
  worker.does(GOOD_WORK);
  expect((await passesAudit(world, issue)).failedWrites).toEqual([]);
  await until("the alert", () =>
    world.slack.messages().some(({ text }) => text.includes("working credentials")),
  );
});

test("a git token that expires during a run is replaced for the push", async () => {
  const world = await startWorld({ github: { auth: "app", tokenLifeMs: 5 * 60_000 } });
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  await world.quiet();
  world.github.expireTokens();
  worker.does(GOOD_WORK);
  expect((await passesAudit(world, issue)).history.map(({ event }) => event)).not.toContain("run-failed");
});

test("what a stopped worker had not committed is there for the next round", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const stopped = await world.worker();
  await writeFile(join(stopped.cwd, "half.txt"), "half done\n");
  await issue.comment("/countersign stop");
  await until("the checkpoint", async () => (await issue.reaches("cancelled")).checkpoint);

  await issue.comment("/countersign retry");
  const worker = await world.worker();
  expect(worker.read("half.txt")).toBe("half done\n");
  worker.does(GOOD_WORK);
  await passesAudit(world, issue);
});
