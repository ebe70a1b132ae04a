import { expect, onTestFinished, test } from "vitest";
import { startDiscord, startPagerDuty, startTelegram } from "../stand-ins/chat/index.js";
import { until } from "./support/until.js";
import { GOOD_WORK, passesAudit, startWorld } from "./support/world.js";

test("stuck work climbs to the pager, is acknowledged after a restart, and resolves when it resumes", async () => {
  const duty = await startPagerDuty();
  onTestFinished(() => duty.stop());
  const world = await startWorld({ idle: true });
  await world.configure({
    people: { Maintainer: { slack: "U024BE7LH" } },
    notify: [...world.settings.notify, { ...duty.config, after: "200ms", causes: "unclear" }],
  });
  const service = await world.start();
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "blocked", "text": "The issue contradicts a test." }' });
  await issue.says("Stuck");
  await until("the page", () => duty.alerts().length > 0);
  await world.quiet();
  expect(duty.alerts()).toMatchObject([
    { status: "triggered", summary: expect.stringContaining("contradicts") },
  ]);

  await service.stop();
  await world.start();
  await issue.comment("/countersign ack");
  await until("the acknowledgement", () => duty.alerts()[0]?.status === "acknowledged");
  await world.quiet();

  await issue.comment("/countersign retry Change the test.");
  (await world.worker()).does(GOOD_WORK);
  await passesAudit(world, issue);
  await world.quiet();
  expect(duty.messages()).toEqual(["trigger", "acknowledge", "resolve"]);
  expect(world.slack.messages()).toMatchObject([
    { text: expect.stringMatching(/^\*Stuck:/), mentions: ["<@U024BE7LH>"] },
    { text: expect.stringMatching(/^\*Acknowledged:/), mentions: [] },
    { text: expect.stringMatching(/^\*Resolved:/), mentions: [] },
  ]);
});

test("stuck work pings Discord and Telegram once each", async () => {
  const [discord, telegram] = await Promise.all([startDiscord(), startTelegram()]);
  for (const chat of [discord, telegram]) onTestFinished(() => chat.stop());
  const world = await startWorld({
    config: { notify: [{ kind: "discord", url: discord.url }, telegram.config] },
  });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does({ say: '{ "status": "blocked", "text": "The issue contradicts a test." }' });
  await issue.says("Stuck");
  await issue.reaches("stuck");
  await until("both pings", () => discord.messages().length > 0 && telegram.messages().length > 0);
  await world.quiet();

  const ping = expect.stringMatching(/Stuck:[\s\S]*contradicts a test/);
  expect(discord.messages()).toMatchObject([{ content: ping }]);
  expect(telegram.messages()).toMatchObject([{ text: ping }]);
});
