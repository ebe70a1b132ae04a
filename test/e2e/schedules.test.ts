import { expect, test } from "vitest";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

test("two nodes run a schedule once, skip it while it is live, and obey the operator", async () => {
  const tidy = {
    cron: "* * * * * *",
    tracker: "github",
    repo: "acme/api",
    title: "Tidy up",
    description: "Be warm.",
  };
  const world = await startWorld({ idle: true, config: { schedules: { tidy } } });
  world.github.failNext({ on: "create-issue", when: "after", as: "disconnect" });
  await Promise.all([world.start(), world.start("worker", { dataDir: "another-disk" })]);

  const worker = await world.worker();
  expect(worker.prompt).toContain("Be warm.");
  expect(worker.prompt).not.toContain("<!-- countersign");
  const issue = world.follow(world.github.issues()[0]!.page);
  await until("a skip", async () => (await world.ignored(issue)).includes("schedule_overlap"));
  expect((await world.api("/schedules/tidy/run", {})).status).toBe(409);
  expect((await world.api("/schedules/constructor/run", {})).status).toBe(404);
  expect((await world.api("/schedules/tidy/disable", {})).body).toMatchObject({ enabled: false, next: null });

  worker.does(GOOD_WORK);
  await passesAudit(world, issue);
  expect(world.github.issues()).toHaveLength(1);
  expect((await world.cli("schedule", "list")).stdout).toMatch(/tidy .* disabled +acme\/api#1 +Tidy up/);
  expect((await world.cli("schedule", "run")).code).toBe(2);

  const { stdout } = await world.cli("schedule", "run", "tidy");
  const second = await world.worker();
  expect(stdout).toBe(`${second.env.COUNTERSIGN_ISSUE} is filed and dispatched.\n`);
  expect(world.github.issues()).toHaveLength(2);
});

test("downtime is made up for once, and a new schedule has no past", async () => {
  const task = { tracker: "linear", repo: "acme/api", title: "Renew the year" };
  const yearly = { ...task, cron: "0 0 1 1 *" };
  const schedules = { missed: yearly, fresh: yearly, past: { ...task, at: "2020-01-01 09:00" } };
  const world = await startWorld({ idle: true, config: { schedules } });
  await world.cli("schedule", "enable", "missed");
  const record = JSON.parse((await world.store.get("cs:schedule:missed"))!);
  await world.store.set("cs:schedule:missed", JSON.stringify({ ...record, through: Date.UTC(2020, 5) }));

  await world.start();
  await world.worker();
  const { items } = (await world.api("/schedules")).body;
  expect(items).toMatchObject([{ last: { issue: "ENG-1" } }, { last: null }, { last: null, next: null }]);
  expect(Date.parse(items[0].next)).toBeGreaterThan(Date.now());
  expect(world.linear.issues()).toHaveLength(1);
});
