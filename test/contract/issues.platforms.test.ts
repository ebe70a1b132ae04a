import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EACH_TRACKER, HOSTS, PAIRINGS, startPairing } from "../e2e/support/pairings.js";
import { until } from "../e2e/support/until.js";
import { GOOD_WORK, ISSUE, passesAudit } from "../e2e/support/world.js";

const ASKS = { say: JSON.stringify({ status: "question", text: "How warm?" }) };

test.each(PAIRINGS)(
  "%s: an assigned issue becomes an audited pull request, whose merge closes it",
  async (pairing) => {
    const world = await startPairing(pairing);
    const { host, remote } = world;
    const base = await remote.git("rev-parse", "main");
    const issue = await world.open();
    await issue.comment("Please call them a friend.");
    await issue.assign();

    const worker = await world.worker();
    await issue.reaches("working");
    expect(worker.prompt).toContain(ISSUE.body);
    expect(worker.prompt).toContain("Please call them a friend.");
    worker.does(GOOD_WORK);
    expect(await issue.says("Work report")).toContain(GOOD_WORK.say);
    const auditor = await world.auditor();
    expect(await remote.branches()).toEqual(["main"]);
    auditor.passes();
    await issue.says("Audit passed");

    const done = await issue.reaches("done");
    expect(done.status).toContain(done.pullRequest);
    expect(await remote.git("log", "-1", "--format=%H %P", done.branch!)).toBe(`${done.commit} ${base}`);

    for (const platform of world.platforms)
      expect(new Set(await platform.redeliverAll())).toEqual(new Set([200]));
    expect(await world.ignored(issue)).toContain("own_write");
    expect((await world.api("/dispatches")).body.items).toMatchObject([{ state: "done", round: 1 }]);
    expect(await host.statuses(done.commit!)).toMatchObject([
      { context: "countersign/audit", state: "success" },
    ]);
    const pulls = await host.pullRequests();
    expect(pulls).toMatchObject([
      { url: done.pullRequest, head: done.branch, base: "main", title: ISSUE.title, draft: false },
    ]);
    expect((await world.cli("show", done.pullRequest!)).stdout).toContain(issue.identifier);
    expect(await issue.isOpen()).toBe(true);

    await host.pullRequest(pulls[0]!.number).merge();
    await until("the issue to be closed", async () => !(await issue.isOpen()));
    await until(
      "the clean-up",
      async () => (await remote.git("for-each-ref", "refs/*/countersign/*", "refs/countersign")) === "",
    );
    expect(await remote.git("show", "main:greeting.txt")).toBe("hello, friend");
    await world.quiet();
    expect((await issue.reaches("done")).status).toContain("merged");
  },
);

test.each(EACH_TRACKER)(
  "%s: a mention leads to a question, its answer, a failed audit and rework",
  async (pairing) => {
    const world = await startPairing(pairing);
    const issue = await world.open();
    await issue.comment(`@${world.tracker.botName} please take this one`);
    const first = await world.worker();
    expect(first.prompt.split("please take this one")).toHaveLength(2);
    first.does(ASKS);
    expect(await issue.says("Question")).toContain("How warm?");
    await issue.reaches("waiting");

    await issue.comment("Very warm.");
    const second = await world.worker();
    expect(second.prompt).toMatch(/How warm\?[^]*Very warm\./);
    second.does({ files: { "greeting.txt": "hello, you\n" }, say: "Done.\n\n/countersign stop" });
    await issue.says("Work report");
    (await world.auditor()).fails("It is curt.");
    expect(await issue.says("Audit failed")).toContain("It is curt.");

    const third = await world.worker();
    expect(third.prompt).toContain("It is curt.");
    expect(third.read("greeting.txt")).toBe("hello, you\n");
    await issue.comment("/countersign status");
    expect(await issue.says("Answer")).toContain("attempt 2");
    third.does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ round: 1, attempt: 2 });
  },
);

test.each(EACH_TRACKER)("%s: unassigning cancels, and so does closing", async (pairing) => {
  const world = await startPairing(pairing);
  const issue = await world.open();
  await issue.assign();
  const first = await world.worker();
  await issue.unassign();
  await first.isKilled();
  expect(await issue.reaches("cancelled")).toMatchObject({ reason: "unassigned" });

  await issue.assign();
  const second = await world.worker();
  await issue.close();
  await second.isKilled();
  expect(await issue.reaches("cancelled")).toMatchObject({ reason: "closed", round: 2 });

  await world.tracker.redeliverAll();
  await world.quiet();
  expect(await issue.is("cancelled")).toMatchObject({ round: 2 });
  expect(await world.host.pullRequests()).toEqual([]);
});

test.each(HOSTS)("%s: the label dispatches, and removing it cancels", async (pairing) => {
  const world = await startPairing(pairing);
  const issue = await world.open();
  await issue.label!();
  const worker = await world.worker();
  await issue.unlabel!();
  await worker.isKilled();
  expect(await issue.reaches("cancelled")).toMatchObject({ reason: "unlabelled" });
});

test.each(EACH_TRACKER)("%s: work waits for its blocker, and then gets the attachment", async (pairing) => {
  const world = await startPairing(pairing);
  const blocker = await world.open({ title: "Agree on a tone" });
  const issue = await world.open();
  await issue.edit({ body: `Follow [the guide](${await issue.attach("guide.txt", "Be warm.")}).` });
  await issue.blockBy(blocker);
  await issue.assign();
  expect((await issue.reaches("waiting")).status).toContain(blocker.identifier);

  await blocker.close();
  const worker = await world.worker();
  const files = [...worker.prompt.matchAll(/^- (\/\S+) is http/gm)];
  expect(files.map(([, file]) => readFileSync(file!, "utf8"))).toEqual(["Be warm."]);
  await issue.comment("/countersign stop");
  await worker.isKilled();
  await issue.reaches("cancelled");
  await until("the command to be acknowledged", async () => (await issue.reactions()).length === 1);
});

test.each(EACH_TRACKER)(
  "%s: with no webhooks at all, the sweep runs a whole conversation",
  async (pairing) => {
    const world = await startPairing(pairing, { idle: true, limits: { sweep: "500ms" } });
    const backlog = await world.open();
    await backlog.assign();
    await world.start();
    for (const platform of world.platforms) platform.routeWebhooks(async () => {});

    const issue = await world.open();
    await issue.assign();
    (await world.worker()).does(ASKS);
    await issue.says("Question");
    await issue.comment("Very warm.");
    const worker = await world.worker();
    expect(worker.prompt).toContain("Very warm.");
    worker.does(GOOD_WORK);
    await passesAudit(world, issue);

    const pull = world.host.pullRequest((await world.host.pullRequests())[0]!.number);
    await pull.review({ body: "Use a capital." });
    const second = await world.worker();
    expect(second.prompt).toContain("Use a capital.");
    await issue.close();
    await second.isKilled();
    expect(await issue.reaches("cancelled")).toMatchObject({ reason: "closed", round: 2 });
    expect((await world.api("/dispatches")).body.items).toHaveLength(1);
  },
);
