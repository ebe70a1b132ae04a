import { expect, test } from "vitest";
import { workerAndExaminer } from "../e2e/support/exams.js";
import { deliver, HOSTS, type PairedWorld, startPairing } from "../e2e/support/pairings.js";
import { offer } from "../e2e/support/pull-audits.js";
import { FIX_WITH_TEST, SHOP, testsOf } from "../e2e/support/shop.js";
import { until } from "../e2e/support/until.js";
import { passesAudit } from "../e2e/support/world.js";

type Delivered = Awaited<ReturnType<typeof deliver>>;

/** Every file that `needs/*` names must exist, so a rename and a new user of the old name break main together. */
const LINKED = {
  files: { "lib.txt": "lib\n", "needs/greeting": "greeting.txt\n" },
  repo: { checks: { test: "cat needs/* | xargs ls" } },
};

function notice({ conversation }: Pick<Delivered, "conversation">, words: string) {
  return until(`the pull request to say "${words}"`, async () => {
    const bodies = (await conversation.comments())
      .map(({ body }) => body)
      .filter((body) => body.startsWith("## Merge"));
    expect(bodies).toEqual([expect.stringContaining(words)]);
    return bodies[0];
  });
}

/** Linear cannot tell who may write to the repo, so `merge` counts only on the pull request. */
async function repeatOnPull(world: PairedWorld, { issue, pull, conversation }: Delivered) {
  expect(await issue.says("Answer")).toContain("on the pull request");
  await world.quiet();
  expect(await pull.mergeCommit()).toBeNull();
  await conversation.comment("/countersign merge");
}

async function lands(world: PairedWorld, delivered: Delivered, ground: string) {
  expect(await notice(delivered, "Merged as")).toContain(ground);
  await delivered.conversation.says("Merge");
  await until("the issue to be closed", async () => !(await delivered.issue.isOpen()));
  await until("the branch to go", async () => !(await world.remote.branches()).includes(delivered.branch));
  expect(await world.store.keys("cs:merg*")).toEqual([]);
}

test.each([...HOSTS, "linear to github"] as const)(
  "%s: two pull requests that each pass do not break main together",
  async (pairing) => {
    const world = await startPairing(pairing, LINKED);
    const rename = await deliver(world, { files: { "lib.txt": null, "core.txt": "lib\n" } });
    const user = await deliver(world, { files: { "needs/lib": "lib.txt\n" } });
    await rename.pull.approve();
    await rename.conversation.comment("/countersign merge", "outsider");
    await world.quiet();
    expect(await rename.pull.mergeCommit()).toBeNull();

    await rename.issue.comment("/countersign merge");
    if (pairing === "linear to github") await repeatOnPull(world, rename);
    await lands(world, rename, "a person said `merge`.\n\nThe command came from ");
    await user.conversation.comment("/countersign merge");
    const worker = await world.worker();
    expect(worker.prompt).toMatch(/fails once main, as it is now, is merged in[^]*lib\.txt.*No such file/);
    expect((await world.host.statuses(user.done.commit!)).at(-1)).toMatchObject({ state: "failure" });
    expect(await world.host.readFile("needs/lib")).toBeNull();

    worker.does({ files: { "needs/lib": "core.txt\n" } });
    expect(await passesAudit(world, user.issue)).toMatchObject({ round: 2, attempt: 1 });
    await notice(user, "Nobody has said");
    await world.host.push({ "other.txt": "other\n" });
    expect((await world.cli("merge", user.issue.identifier, "--commit", user.done.commit!)).code).toBe(1);
    expect((await world.cli("merge", user.issue.identifier)).code).toBe(0);
    expect(await notice(user, "Merged as")).not.toContain("not checked");
    await lands(world, user, "a person said `merge`");
    expect(await world.host.readFile("needs/lib")).toContain("core.txt");
  },
  90_000,
);

test.each(HOSTS)(
  "%s: an approval merges a person's push, after CI and a catch-up that the rules demand",
  async (pairing) => {
    const world = await startPairing(pairing, { repo: { merge: "approved" } });
    const work = await deliver(world);
    await world.host.protectBase({ checks: ["ci", "countersign/audit"], upToDate: true });
    await notice(work, "needs an approval");
    await work.pull.approve();
    await notice(work, "CI has not finished: ci");
    const pushed = await work.pull.push({ "more.txt": "more\n" });
    (await world.auditor()).passes();
    await world.host.push({ "other.txt": "other\n" });
    await world.host.reportCi(pushed, { name: "ci", result: "success" });
    await notice(work, "needs an approval");

    await work.pull.approve();
    const caughtUp = await until("the catch-up", async () => {
      const head = await work.pull.head();
      return head === pushed ? undefined : head;
    });
    expect(await notice(work, "CI has not finished: ci")).toContain("is in the merge queue");
    await world.host.reportCi(caughtUp, { name: "ci", result: "success" });
    await lands(world, work, "a person approved it");
  },
  90_000,
);

test("github: a proven change merges unreviewed after its notice, unless it is stopped (with the webhook lost) or its exam breaks", async () => {
  const world = await startPairing("github", {
    files: { ...SHOP, "setup.mjs": "export {};\n" },
    repo: { merge: "proven", checks: { test: "node --test" } },
    limits: { evidence: "5m", mergeDelay: "3s" },
    config: { sandbox: "auto", examiner: "puppet" },
  });
  const issue = await world.open({ title: "An empty cart crashes", body: "It should total zero." });
  await issue.assign();
  const { worker, examiner } = await workerAndExaminer(world);
  const exam = testsOf(
    ["totals an empty cart", "total([])", 0],
    ["keeps the cents", "total([98765])", 98765],
  );
  examiner.does({ files: { "test/empty.test.mjs": `${exam}import "../setup.mjs";\n` } });
  worker.does({ files: FIX_WITH_TEST });
  const done = await passesAudit(world, issue);
  const pull = world.host.pullRequest((await world.host.pullRequests())[0]!.number);
  const work = { issue, done, pull, branch: done.branch!, conversation: world.follow(pull.conversation) };
  await notice(work, "will be merged without a review");
  world.host.routeWebhooks(async () => {});
  await work.conversation.comment("/countersign stop");
  await notice(work, "Stopped by");
  world.host.routeWebhooks(async (send) => {
    await send(world.url());
  });
  await pull.approve();
  await world.quiet();
  await notice(work, "Stopped by");

  // Only the exam loads this file, so the repo's own tests still pass.
  await world.host.push({
    "setup.mjs": 'import assert from "node:assert";\nassert.equal = assert.notEqual;\n',
  });
  await issue.comment("/countersign merge");
  const again = await world.worker();
  expect(again.prompt).toMatch(/exam fails? on this change/);
  expect(again.prompt).not.toContain("98765");
  await world.host.push({ "setup.mjs": "export {};\n" });
  again.does({
    files: { "test/cart.test.mjs": `${FIX_WITH_TEST["test/cart.test.mjs"]}// Empty carts too.\n` },
  });
  await passesAudit(world, issue);
  await lands(world, work, "its pass is `proven`");
  expect(await work.conversation.says("Answer")).toContain("may have come too late");
});

test("github: a base that moves during the merge is reported, and GitHub's own queue gets our status", async () => {
  const world = await startPairing("github");
  const raced = await deliver(world);
  world.github.beforeNextMerge(() => world.host.push({ "other.txt": "other\n" }));
  await raced.issue.comment("/countersign merge");
  await notice(raced, "What landed was not checked");
  await lands(world, raced, "a person said `merge`");
  expect(await raced.issue.says("Merging suspended")).toContain("the tree that landed was not checked");

  const queued = await deliver(world, { files: { "more.txt": "more\n" } });
  await world.host.protectBase({ checks: ["countersign/audit"] });
  world.github.branchSettings.rulesets[0]!.rules.push({
    type: "merge_queue",
    parameters: { merge_method: "SQUASH" },
  });
  await world.host.push({ "other.txt": "another\n" });
  await queued.issue.comment("/countersign merge");
  expect(await notice(queued, "Merged as")).not.toContain("not checked");
  await lands(world, queued, "a person said `merge`");
  for (const { issue } of [raced, queued]) await issue.says("Merging resumed");
  expect(await world.host.statuses((await queued.pull.mergeCommit())!)).toMatchObject([{ state: "success" }]);
});

test("github: a red base and a conflict, found at the head of the queue, hold up nobody", async () => {
  const world = await startPairing("github", LINKED);
  const waiting = await deliver(world, { files: { "more.txt": "more\n" } });
  const conflicting = await deliver(world, { files: { "lib.txt": "mine\n" } });
  await world.host.push({ "needs/core": "core.txt\n" });
  await waiting.issue.comment("/countersign merge");
  await notice(waiting, "fails on the base without this change");

  // Without webhooks, only the run at the head of the queue can find the conflict.
  world.host.routeWebhooks(async () => {});
  world.github.beforeNextMerge(() => world.host.push({ "lib.txt": "theirs\n" }));
  await world.host.push({ "needs/core": null });
  await world.cli("merge", conflicting.issue.identifier);
  expect((await world.worker()).prompt).toContain("conflicts with main");
  expect((await world.host.statuses(conflicting.done.commit!)).at(-1)).toMatchObject({ state: "failure" });
  await notice(conflicting, "is not being merged");

  world.host.routeWebhooks(async (send) => {
    await send(world.url());
  });
  await world.host.push({ "other.txt": "other\n" });
  await lands(world, waiting, "a person said `merge`");
  await conflicting.conversation.says("Merge");
});

test("github: the groups that people form in GitHub's queue get our status, and are blamed only on the base", async () => {
  const world = await startPairing("github", LINKED);
  const ours = await deliver(world, { files: { "more.txt": "more\n" } });
  const user = await deliver(world, { files: { "needs/lib": "lib.txt\n" } });
  const theirs = await offer(world, { files: { "lib.txt": null } });
  await theirs.comment("/countersign audit");
  (await world.auditor()).passes();
  await theirs.hasStatus("success");
  await world.host.protectBase({ checks: ["countersign/audit"] });
  world.github.branchSettings.rulesets[0]!.rules.push({
    type: "merge_queue",
    parameters: { merge_method: "SQUASH" },
  });
  await world.github.pullRequest(ours.pull.number).enqueue();
  await until("the issue to be closed", async () => !(await ours.issue.isOpen()));

  // With its webhooks held back, their group stays ahead of ours.
  const held: (() => Promise<unknown>)[] = [];
  world.host.routeWebhooks(async (send) => void held.push(() => send(world.url())));
  await world.github.pullRequest(theirs.pull.number).enqueue();
  await until("their group", () => held.length >= 3);
  world.host.routeWebhooks(async (send) => {
    await send(world.url());
  });
  await user.issue.comment("/countersign merge");
  await notice(user, "together with the pull requests ahead of it");

  for (const send of held) await send();
  const landed = await until("their merge", async () => (await theirs.pull.mergeCommit()) ?? undefined);
  expect(await world.host.statuses(landed)).toMatchObject([{ state: "success" }]);
  expect((await world.worker()).prompt).toMatch(/lib\.txt.*No such file/);
  await user.conversation.says("Merge");
});
