import { expect, onTestFinished, test, vi } from "vitest";
import { FIX_WITH_TEST, SHOP, SHOP_CHECKS } from "./support/shop.js";
import { GOOD_WORK, ISSUE, startWorld } from "./support/world.js";

/** Makes the time limit of this length run out at once. */
function expire(limitMs: number) {
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  const spy = vi.spyOn(AbortSignal, "timeout");
  spy.mockImplementation((ms) => (ms === limitMs ? AbortSignal.abort() : timeout(ms)));
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("data files that the guards have no room for are scanned all the same, and named in the verdict", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const { token } = world.settings.server;
  const data = "for n in 1 2 3; do seq 250000 > data-$n.csv; done";
  (await world.worker()).does({ ...GOOD_WORK, shell: `${data}; echo ${token} >> data-3.csv` });
  await issue.says("Work report");
  expect(await issue.says("Audit failed")).toContain("data-3.csv:250001 adds a secret");

  (await world.worker()).does({ ...GOOD_WORK, shell: data });
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toMatch(/The guards could not read.*data-1\.csv.*data-3\.csv/);
  await issue.reaches("done");
});

test("a file that cannot be parsed is named as unread in the verdict", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const shell = "printf 'const = = (/* open\\nrun();\\n*/\\n' > broken.js";
  (await world.worker()).does({ ...GOOD_WORK, shell });
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Audit passed")).toMatch(/could not be parsed: .{0,10}broken\.js/);
  await issue.reaches("done");
});

test("a task that cannot be parsed reaches the agents cut short, and its pass needs a person", async () => {
  const world = await startWorld();
  const issue = await world.open({
    ...ISSUE,
    body: `Be warm.\n\n[//]: # (UNSEEN)\n\n${">".repeat(5000)} Be brief.`,
  });
  await issue.assign();
  const worker = await world.worker();
  expect(worker.prompt).toMatch(/Be warm\.\s+\(The rest of this text is left out/);
  expect(worker.prompt).not.toContain("UNSEEN");
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  (await world.auditor()).passes();
  expect(await issue.says("Approval needed")).toContain("Neither agent was given the end of the description");
  await issue.reaches("waiting");
});

test("a search of the change that runs out of time is not taken to have found nothing, even on a second try", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  const limit = expire(2 * 60_000);
  worker.does(GOOD_WORK);
  await issue.says("Work report");
  const mumbler = await world.auditor();
  limit.mockRestore();
  mumbler.does({ say: "Hmm." });
  (await world.auditor()).passes();
  expect(await issue.says("Approval needed")).toContain("removed and skipped tests took more than 120 s");
  await issue.reaches("waiting");
  expect(await world.remote.branches()).toEqual(["main"]);
});

test("work whose scan runs out of time is not pushed, and the worker is told why", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  expire(15 * 60_000);
  worker.does(GOOD_WORK);
  expect((await world.worker()).prompt).toContain(
    "for secrets took more than 900 s, so they were not pushed",
  );
  await issue.reaches("working");
  expect(await world.remote.git("rev-list", "--all", "--not", "main")).toBe("");
});

test("a report whose reading runs out of time passes no check", async () => {
  const world = await startWorld({ files: SHOP, repo: { checks: SHOP_CHECKS } });
  const issue = await world.open();
  await issue.assign();
  const worker = await world.worker();
  expire(2 * 60_000);
  worker.does({ files: FIX_WITH_TEST });
  await issue.says("Work report");
  const waiting = await issue.reaches("waiting");
  expect(waiting.status).toContain("wrote reports whose reading took more than 120 s");
});
