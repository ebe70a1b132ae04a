import { expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld, TRACKERS } from "./support/world.js";

test.each(TRACKERS)(
  "on %s, work is confirmed, watched, paused and resumed from its checkpoint",
  async (tracker) => {
    const world = await startWorld({ tracker, repo: { confirm: true }, limits: { progress: "50ms" } });
    const issue = await world.open();
    await issue.assign();
    expect(await issue.says("Approval needed")).toContain("only once a person confirms");
    await issue.comment("> /countersign approve\n\nNot yet. `/countersign approve` comes later.");
    await issue.comment("/countersign HELP");
    expect(await issue.says("Answer")).toContain("`publish`: Open a draft");
    expect(await issue.reaches("waiting")).toMatchObject({ reason: "confirmation_needed" });
    await issue.comment("/Countersign Approve");

    const first = await world.worker();
    await until("the command to be acknowledged", () => issue.reactions().length === 1);
    first.uses({ usd: 0.25 });
    first.mutters("Reading greeting.txt");
    await until("the status to show it", async () =>
      /attempt 1 of 3[\s\S]*Reading greeting.txt[\s\S]*\$0\.25/.test((await issue.reaches("working")).status),
    );
    await issue.edit({ title: "Greet people very warmly" });
    first.write("draft.txt", "half done\n");
    await issue.comment("@acme-bot pause");
    await first.isKilled();
    await issue.comment("@acme-bot and no capitals");
    await issue.comment("@acme-bot status");
    expect(await issue.says("Answer")).toMatch(/waiting[\s\S]*Paused by[\s\S]*countersign resume/);
    expect((await world.cli("status", issue.identifier)).stdout).toContain("Paused by");

    expect((await world.cli("resume", issue.identifier)).code).toBe(0);
    const second = await world.worker();
    expect(second.read("draft.txt")).toBe("half done\n");
    expect(second.prompt).toMatch(/very warmly[\s\S]*no capitals/);
    second.does(GOOD_WORK);
    expect(await passesAudit(world, issue)).toMatchObject({ round: 1, attempt: 1 });
  },
);

test.each(TRACKERS)(
  "on %s, an issue waits for its blockers, across a restart and a missed webhook",
  async (tracker) => {
    const world = await startWorld({ tracker });
    const [heard, missed] = [await world.open({ title: "First" }), await world.open({ title: "Second" })];
    const issue = await world.open(ISSUE);
    for (const blocker of [heard, missed]) await issue.blockBy(blocker);
    await issue.assign();
    expect((await issue.reaches("waiting")).status).toContain(heard.identifier);
    await heard.close();
    await until(
      "one blocker to be left",
      async () => (await issue.is("waiting")).detail === `It is blocked by ${missed.identifier}.`,
    );

    await world.quiet();
    await world.service!.stop();
    world.tracker.routeWebhooks(async () => {});
    await missed.close();
    await world.start();
    (await world.worker()).does(GOOD_WORK);
    await passesAudit(world, issue);
    expect(world.slack.messages()).toEqual([]);
  },
);

test("two identical failed attempts escalate without a third", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  for (const verdict of ["Audit failed", "Stuck"]) {
    (await world.worker()).does({ files: { "greeting.txt": "hi\n" } });
    await issue.says("Work report");
    expect(await issue.says(verdict)).toContain("exited with code 1");
  }
  expect(await issue.reaches("stuck")).toMatchObject({ reason: "no_progress", cause: "work", attempt: 2 });
});
