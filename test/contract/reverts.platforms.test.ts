import { expect, test } from "vitest";
import { deliver, HOSTS, startPairing } from "../e2e/support/pairings.js";
import { until } from "../e2e/support/until.js";
import { GOOD_WORK, passesAudit } from "../e2e/support/world.js";

test.each(HOSTS)(
  "%s: red CI and a revert each suspend unreviewed merging until a person ends that, and a revert reopens the issue",
  async (pairing) => {
    const world = await startPairing(pairing, { repo: { pullRequests: { ignoreChecks: ["flaky*"] } } });
    const { host } = world;
    const stats = async () => (await world.api("/stats")).body;
    const pings = () => world.slack.messages().filter(({ text }) => text.includes("is suspended"));
    await host.reportCi("main", { name: "broken already" });
    const { issue, done, pull, conversation } = await deliver(world);
    await issue.comment("/countersign merge");
    const landed = await until("the merge", async () => (await pull.mergeCommit()) ?? undefined);
    await until("the issue to close", async () => !(await issue.isOpen()));
    await conversation.says("Merge");

    await host.reportCi(landed, { name: "broken already" });
    await host.reportCi(landed, { name: "flaky on Windows" });
    await world.quiet();
    expect((await stats()).suspensions).toEqual([]);
    await host.reportCi(landed, { name: "deploy" });
    expect(await issue.says("Merging suspended")).toContain("made CI fail on main: deploy.");
    await world.quiet();
    expect(pings()).toMatchObject([{ text: expect.stringContaining("/countersign merge") }]);
    expect(await issue.isOpen()).toBe(false);
    expect((await world.cli("stats")).stdout).toContain(`Unreviewed merging is suspended in ${host.repo}`);

    expect(await world.cli("merge", issue.identifier)).toMatchObject({ code: 0 });
    await issue.says("Merging resumed");
    expect((await stats()).suspensions).toEqual([]);

    // The sweep of a service that was down finds the revert, without its webhook.
    await world.quiet();
    await world.service!.stop();
    const revert = await pull.revert();
    await world.configure({ limits: { ...world.settings.limits, sweep: "1s" } });
    const sweeping = await world.start();
    expect(await issue.says("Reverted")).toContain(revert.slice(0, 10));
    await until("the second ping", () => pings().length === 2);
    expect(await issue.isOpen()).toBe(true);
    expect((await stats()).total.grades.judged).toEqual({ merged: 1, changed: 0, reverted: 1 });
    await world.quiet();
    await sweeping.stop();

    await world.store.flushall();
    await world.configure();
    await world.start();
    await until("the suspension to be recovered", async () => (await stats()).suspensions.length === 1);
    await world.quiet();
    expect(await issue.is("done")).toMatchObject({ round: 1 });

    await issue.comment("/countersign retry");
    const worker = await world.worker();
    expect(worker.prompt).toContain(`merged as ${landed}, and then reverted by ${revert}`);
    worker.does(GOOD_WORK);
    expect((await passesAudit(world, issue)).branch).toBe(`${done.branch}-2`);
    expect((await stats()).suspensions).toMatchObject([{ repo: host.repo, issue: issue.identifier }]);
    expect(pings()).toHaveLength(2);
  },
);

test("github: a `merge` on any pull request of the repo ends the suspension, and wakes the others", async () => {
  const world = await startPairing("github", { repo: { merge: "proven" } });
  const adding = (path: string) => ({ files: { [path]: "new\n" }, say: "I added it." });
  const [first, second, waiting] = [
    await deliver(world),
    await deliver(world, adding("second.txt")),
    await deliver(world, adding("third.txt")),
  ];
  const mentionsSuspension = async () =>
    (await waiting.conversation.comments()).some(({ body }) => body.includes("is suspended"));
  for (const { conversation } of [first, second, waiting]) await conversation.says("Merge");
  await first.pull.approve();
  await until("the issue to close", async () => !(await first.issue.isOpen()));
  await first.pull.revert();
  await first.issue.says("Reverted");
  await waiting.pull.review({ state: "COMMENTED", body: "Looking." });
  await until("the suspension to show", mentionsSuspension);

  // A merge would move the base, which wakes the others by itself.
  await world.host.reportCi(second.branch, { name: "build", result: "pending" });
  await second.issue.comment("/countersign merge");
  for (const { issue } of [first, second])
    expect(await issue.says("Merging resumed")).toContain(world.host.repo);
  await until("the waiting pull request to be inspected", async () => !(await mentionsSuspension()));
});
