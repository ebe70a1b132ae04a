// scripts/write-old-store.ts runs this as a test inside the first release, with that release's code and stand-ins.
import { writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { until } from "../e2e/support/until.js";
import { GOOD_WORK, startWorld } from "../e2e/support/world.js";
import { type Case, openIssues, SETTINGS, takeSnapshot } from "./snapshot.js";

const says = (result: object) => ({ say: JSON.stringify(result) });

test("leaves a dispatch in every state", { timeout: 300_000 }, async () => {
  const began = Date.now();
  const world = await startWorld({ ...SETTINGS, limits: { concurrency: 2 }, idle: true });
  const issues = await openIssues(world);
  // This moves the stand-in's ids on, so that none is given out again where the snapshot is loaded.
  for (let id = 0; id < 5000; id += 1) world.github.upload("", "");
  const stored = async (name: Case) => {
    const id = await world.store.hget("cs:identifiers", issues[name].identifier);
    return JSON.parse((await world.store.hget(`cs:dispatch:${id}`, "data")) ?? "{}");
  };
  const is = (name: Case, state: string) =>
    until(`${name} to be ${state}`, async () => (await stored(name)).state === state);
  const worker = (name: Case) => issues[name].assign().then(world.worker);

  await world.configure({ retention: { dispatches: "1s" }, limits: { sweep: "200ms" } });
  const forgetful = await world.start();
  await worker("archived");
  await issues.archived.comment("/countersign stop");
  await until("retention", async () => (await stored("archived")).archived);
  await world.quiet();
  await forgetful.stop();

  await world.configure();
  const service = await world.start();
  (await worker("done")).does(GOOD_WORK);
  (await world.auditor()).passes();
  await is("done", "done");
  (await worker("stuck")).does({
    files: { "notes.txt": "kept\n" },
    ...says({ status: "blocked", text: "No key." }),
  });
  await is("stuck", "stuck");
  for (const [name, verb] of [
    ["cancelled", "stop"],
    ["paused", "pause"],
  ] as const) {
    const stopped = await worker(name);
    await issues[name].comment(`/countersign ${verb}`);
    await stopped.isKilled();
  }
  (await worker("question")).does(says({ status: "question", text: "Which greeting?" }));
  await is("question", "waiting");
  (await worker("approval")).does({ files: { "migrations/1.sql": "add column;\n" } });
  (await world.auditor()).passes();
  await is("approval", "waiting");
  await issues.plan.comment("/countersign plan");
  const steps = ["one", "two"].map((name) => ({ name, title: `Part ${name}`, prompt: "Do it." }));
  (await world.agent("planner")).does(says({ why: "It has two parts.", steps }));
  await is("plan", "waiting");

  // Two agents take both slots, so that the runs after them stay in their queue.
  (await worker("auditing")).does(GOOD_WORK);
  await world.auditor();
  (await worker("rework")).does({ files: { "greeting.txt": "hello, you\n" } });
  const strict = await world.auditor();
  for (const name of ["working", "dispatched"] as const) {
    await issues[name].assign();
    await until(`${name} to be read`, async () => (await stored(name)).run?.stage === "step");
  }
  await world.quiet();
  world.github.failNext({ on: "create-comment", times: 1000 });
  strict.fails("It is not warm enough.");
  await world.worker();
  await is("rework", "rework");
  await is("working", "working");
  await service.stop();

  const door = await world.start("web");
  await issues.inbox.assign();
  await door.stop();
  expect(await world.store.xlen("cs:inbox")).toBeGreaterThan(0);
  expect(await world.store.keys("cs:writes:*")).toHaveLength(1);
  const { redis, ...rest } = await takeSnapshot(world, began, issues);
  const lines = redis.map((command) => `  ${JSON.stringify(command)}`).join(",\n");
  await writeFile(
    process.env.SNAPSHOT!,
    `${JSON.stringify(rest, null, 1).slice(0, -2)},\n "redis": [\n${lines}\n ]\n}\n`,
  );
});
