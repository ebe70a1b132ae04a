import { expect, test } from "vitest";
import { deliver, EACH_TRACKER, startPairing } from "../e2e/support/pairings.js";
import { serve } from "../e2e/support/process-node.js";
import { until } from "../e2e/support/until.js";
import { GOOD_WORK, ISSUE, passesAudit } from "../e2e/support/world.js";

const ON_TRACKER = { "status comment": /^POST .*# Countersign: /, comment: /^POST .*# Work report/ };
const ON_HOST = { "pull request": /^POST \S+\/pulls /, "commit status": /^POST \S+\/statuses\// };
const IN_THREAD = { "thread reply": /^POST \S+\/pulls\/\S+ .*Capitalised it/ };

test.each(EACH_TRACKER)(
  "%s: a node that is killed between each write and its reply loses and repeats nothing",
  async (pairing) => {
    const world = await startPairing(pairing, { idle: true, proxied: true, limits: { lease: "2s" } });
    const { host, tracker } = world;
    world.onEveryRun((run) => {
      if (run.env.COUNTERSIGN_ROLE === "auditor") return run.passes();
      const thread = /Thread (\S+), on/.exec(run.prompt)?.[1];
      const say = `Done.\n${JSON.stringify({ replies: [{ thread, text: "Capitalised it." }] })}`;
      run.does(thread ? { files: { "greeting.txt": "hello, Friend\n" }, say } : GOOD_WORK);
    });
    await world.start("web");
    let node = await serve(world, "--role", "worker");

    const awaited = new Set<string>();
    let wasKilled = false;
    function killAt(platform: { name: string }, writes: Record<string, RegExp>) {
      for (const [name, request] of Object.entries(writes)) {
        awaited.add(name);
        world.proxies[platform.name]!.withholdReply(request, () => {
          node.signal("SIGKILL");
          wasKilled = awaited.delete(name);
        });
      }
    }
    async function restartAfterEachKill() {
      while (awaited.size > 0 || wasKilled) {
        await until(`a write of: ${[...awaited].join(", ")}`, () => wasKilled);
        await node.end("SIGKILL");
        wasKilled = false;
        // The dead node's locks would expire after fifteen seconds.
        for (const lock of await world.store.keys("cs:shared:lock:*")) await world.store.del(lock);
        node = await serve(world, "--role", "worker");
      }
    }

    killAt(tracker, ON_TRACKER);
    if (tracker === host) killAt(host, ON_HOST);
    const issue = await world.open();
    await issue.assign();
    await restartAfterEachKill();
    await issue.says("Work report");
    await issue.says("Audit passed");
    const done = await issue.reaches("done");
    await world.quiet();
    expect(done).toMatchObject({ round: 1, attempt: 1 });
    const pulls = await host.pullRequests();
    expect(pulls).toMatchObject([{ url: done.pullRequest }]);
    expect(await host.statuses(done.commit!)).toMatchObject([
      { context: "countersign/audit", state: "success" },
    ]);
    if (tracker !== host) return;

    killAt(host, IN_THREAD);
    const pull = host.pullRequest(pulls[0]!.number);
    await pull.review({
      body: "Nearly there.",
      comments: [{ path: "greeting.txt", line: 1, body: "Use a capital." }],
    });
    await restartAfterEachKill();
    await issue.says("Work report");
    await world.follow(pull.conversation).says("Audit passed");
    expect(await issue.reaches("done")).toMatchObject({ round: 2, attempt: 1 });
    await world.quiet();
    expect(await pull.threads()).toMatchObject([{ replies: [expect.stringContaining("Capitalised it")] }]);
  },
);

test.each(EACH_TRACKER)("%s: after a loss of Redis, each issue carries on from its memo", async (pairing) => {
  const world = await startPairing(pairing, { limits: { sweep: "500ms", lease: "4s" } });
  const delivered = await deliver(world);
  const issue = await world.open({ ...ISSUE, title: "Reworked" });
  await issue.assign();
  (await world.worker()).does({ files: { "greeting.txt": "hello, you\n" } });
  await issue.says("Work report");
  (await world.auditor()).fails("It is not warm enough.");
  await issue.says("Audit failed");
  await world.worker();
  await world.quiet();

  await world.service!.stop();
  await world.store.flushall();
  await world.start();
  const worker = await world.worker();
  expect(worker.prompt).toContain("It is not warm enough.");
  expect(worker.read("greeting.txt")).toBe("hello, you\n");
  worker.does(GOOD_WORK);
  expect(await passesAudit(world, issue)).toMatchObject({ round: 1, attempt: 2 });

  await world.tracker.redeliverAll();
  await delivered.pull.close();
  await until("the closing to show", async () =>
    (await delivered.issue.reaches("done")).status.includes("closed"),
  );
  expect(await world.host.pullRequests()).toHaveLength(2);
});
