import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveWithWrongClock } from "./support/process-node.js";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld, type World } from "./support/world.js";

const DAY_MS = 24 * 3_600_000;

function setClock(world: World, aheadMs: number) {
  return writeFile(join(world.dir, "clock"), String(aheadMs));
}

test.each([
  ["github", { github: { auth: "app" } }],
  ["linear", {}],
] as const)(
  "on %s, people are heard although the service's clock is a day ahead",
  async (tracker, options) => {
    const world = await startWorld({ tracker, ...options, idle: true });
    await setClock(world, DAY_MS);
    // The web node makes no request of its own to learn the time from.
    await serveWithWrongClock(world, "--role", "worker");
    world.deliverTo((await serveWithWrongClock(world, "--role", "web")).url);
    const issue = await world.open();
    await issue.comment("/countersign retry");
    (await world.worker()).does({ say: '{"status":"question","text":"Which greeting?"}' });
    await issue.says("Question");
    await issue.comment("The warm one.");
    const stopped = await world.worker();
    expect(stopped.prompt).toContain("The warm one.");

    await world.api(`/dispatches/${(await issue.is("working")).id}/commands`, { command: "stop" });
    await stopped.isKilled();
    await issue.reaches("cancelled");
    await issue.comment("/countersign retry");
    (await world.worker()).does(GOOD_WORK);
    await passesAudit(world, issue);
  },
);

test("a clock that is a day behind sweeps up no old request, and misses no new one", async () => {
  const world = await startWorld({ tracker: "linear", idle: true, limits: { sweep: "300ms" } });
  const old = await world.open();
  await old.assign();
  const assignedAt = Date.now();
  await until("the next second", () => Date.now() > assignedAt + 1000);
  await setClock(world, -DAY_MS);
  world.deliverTo((await serveWithWrongClock(world)).url);
  world.linear.routeWebhooks(async () => undefined);

  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
  expect(old.comments()).toEqual([]);
});

test("no jump of a clock deletes a checkpoint", async () => {
  const world = await startWorld({ idle: true, limits: { sweep: "200ms" } });
  await setClock(world, 0);
  world.deliverTo((await serveWithWrongClock(world)).url);
  // A local task has no tracker, and so no clock but the service's.
  const { id } = (await world.api("/dispatches", { repo: "acme/api", task: "Greet people" })).body;
  const shown = async () => (await world.api(`/dispatches/${id}`)).body;
  (await world.worker()).does({ ...GOOD_WORK, say: '{"status":"blocked","text":"No access."}' });
  await until("it to be stuck", async () => (await shown()).state === "stuck");
  const checkpoints = () => world.remote.git("for-each-ref", "refs/countersign");
  const before = { checkpoints: await checkpoints(), history: (await shown()).history };
  expect(before.checkpoints).not.toBe("");

  await setClock(world, 400 * DAY_MS);
  const looked = new Set<string | null>();
  // Redis's own clock seems to have jumped as well.
  await world.store.hincrby("cs:steady-time", "clock", -400 * DAY_MS);
  await until(
    "retention to look",
    async () => looked.add(await world.store.hget("cs:steady-time", "now")).size > 5,
  );
  expect({ checkpoints: await checkpoints(), history: (await shown()).history }).toEqual(before);
});
