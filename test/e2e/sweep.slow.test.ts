import { expect, test } from "vitest";
import { GOOD_WORK, passesAudit, startWorld, TRACKERS } from "./support/world.js";

test.each(TRACKERS)("with no webhooks at all, the sweep runs a whole conversation on %s", async (tracker) => {
  const world = await startWorld({ tracker, idle: true, limits: { sweep: "200ms" } });
  const backlog = await world.open();
  await backlog.assign();
  await world.start();
  for (const standIn of [world.github, world.linear]) standIn.routeWebhooks(async () => {});

  const uninvited = await world.open();
  await uninvited.assign("outsider");
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "question", "text": "How warm?" }' });
  await issue.says("Question");
  await issue.comment("Very warm.");
  const worker = await world.worker();
  expect(worker.prompt).toContain("Very warm.");
  worker.does(GOOD_WORK);
  await passesAudit(world, issue);

  await issue.comment("/countersign retry");
  const second = await world.worker();
  await issue.close();
  await second.isKilled();
  expect(await issue.reaches("cancelled")).toMatchObject({ reason: "closed", round: 2 });
  expect(await world.ignored(uninvited)).toEqual(["not_authorised"]);
  expect((await world.api("/dispatches")).body.items).toHaveLength(1);
});
