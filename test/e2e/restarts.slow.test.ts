import { expect, test } from "vitest";
import { serve } from "./support/process-node.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

test("a web node stores what a worker node picks up later, and a killed node's run moves on", async () => {
  const world = await startWorld({ idle: true, limits: { lease: "3s" } });
  await world.start("web");
  const issue = await world.open();
  await issue.assign();

  const doomed = await serve(world, "--role", "worker");
  expect((await fetch(`${doomed.url}/readyz`)).status).toBe(200);
  expect((await fetch(`${doomed.url}/webhooks/github`, { method: "POST" })).status).toBe(404);
  (await world.worker()).does(GOOD_WORK);
  const orphan = await world.auditor();
  await doomed.end("SIGKILL");
  await orphan.isKilled();

  await world.configure({ dataDir: "another-disk" });
  await world.start("worker");
  expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });
});

test("with its embedded Redis, the service stops on SIGTERM and carries on where it was", async () => {
  const world = await startWorld({ idle: true, config: { redis: undefined } });
  const first = await serve(world);
  world.deliverTo(first.url);
  const issue = await world.open();
  await issue.assign();
  const interrupted = await world.worker();
  expect((await world.cli("list")).stdout).toContain("working");
  expect(await first.end("SIGTERM")).toBe(0);
  await interrupted.isKilled();
  expect((await world.cli("show", issue.identifier)).stdout).toContain("handed on");

  await world.start();
  const worker = await world.worker();
  expect(worker.prompt).not.toContain("did not finish");
  worker.does(GOOD_WORK);
  expect(await passesAudit(world, issue)).toMatchObject({ attempt: 1 });
});

test("a job that was committed but never queued, and a job that has gone, are both found again", async () => {
  const world = await startWorld({ limits: { lease: "2s", sweep: "200ms" } });
  const issue = await world.open();
  await issue.assign();
  await world.worker();
  await issue.comment("/countersign stop");
  await issue.reaches("cancelled");
  await world.quiet();
  await world.service!.stop();

  // A key of the wrong type makes queueing fail after the commit, as a crash at that moment would.
  await world.store.set("cs:queue:writes:wait", "broken");
  expect((await world.cli("retry", issue.identifier)).code).toBe(0);
  expect(await world.store.zcard("cs:outbox")).toBe(1);
  await world.store.del(await world.store.keys("cs:queue:*"));

  await world.start();
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
});

test("a node that was frozen wakes up, kills its agent and changes nothing", async () => {
  const world = await startWorld({ idle: true, limits: { lease: "3s" } });
  await world.start("web");
  const frozen = await serve(world, "--role", "worker");
  const issue = await world.open();
  await issue.assign();
  const zombie = await world.worker();
  await issue.reaches("working");
  await world.quiet();
  frozen.signal("SIGSTOP");

  await world.configure({ dataDir: "another-disk" });
  await world.start("worker");
  (await world.worker()).does(GOOD_WORK);
  const { status: _, ...done } = await passesAudit(world, issue);
  frozen.signal("SIGCONT");
  await zombie.isKilled();
  expect(await frozen.end("SIGTERM")).toBe(0);
  expect(await issue.is("done")).toEqual(done);
  expect(await world.remote.git("rev-parse", done.branch!)).toBe(done.commit);
});

test("a node starts although Redis is slower than a webhook may be", async () => {
  const world = await startWorld({ idle: true });
  await world.store.client("PAUSE", 2000, "WRITE");
  const { url } = await world.start("web");
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
});
