import { expect, onTestFinished, test } from "vitest";
import { conversationOf, issueTextOf } from "../../../src/operator/local-issues.js";
import { createLocal } from "../../../src/platforms/local/connect.js";
import { forCommandLine } from "../../../src/platforms/local/wording.js";
import { settingsSchema } from "../../../src/service/config.js";
import { startTestRedis } from "../../support/redis.js";

const { signal } = new AbortController();

test("issues are filed once, block until they are closed, and fall under retention", async () => {
  const server = await startTestRedis();
  onTestFinished(() => server.stop());
  const redis = server.client();
  const settings = settingsSchema.parse({ repos: { shop: {} } });
  const local = createLocal(redis, () => settings);
  const draft = { key: "a", title: "First", description: "", repo: "shop" };
  const [first, again] = await Promise.all([
    local.createIssue(draft, signal),
    local.createIssue(draft, signal),
  ]);
  expect([first.identifier, again.identifier]).toEqual(["LOCAL-1", "LOCAL-1"]);
  const second = await local.createIssue({ ...draft, key: "b", parent: first, blockedBy: [first] }, signal);

  await local.write(first, "w1", { kind: "comment", body: "Once" }, signal);
  await local.write(first, "w1", { kind: "comment", body: "Once" }, signal);
  expect((await conversationOf(redis, first))?.comments).toMatchObject([{ body: "Once" }]);
  expect((await local.read(first, null, signal)).task.remarks).toEqual([]);

  await local.write(first, "w2", { kind: "work-delivered", pullRequest: null, session: null }, signal);
  expect(await local.read(second, null, signal)).toMatchObject({ blockers: ["LOCAL-1"], repos: ["shop"] });
  await local.write(first, "w3", { kind: "work-merged" }, signal);
  expect((await local.read(second, null, signal)).blockers).toEqual([]);
  await local.write(first, "r1", { kind: "work-reverted" }, signal);
  expect(await local.read(first, null, signal)).toMatchObject({ open: true });
  await local.write(first, "r2", { kind: "work-merged" }, signal);

  await local.sweep(async () => {}, signal);
  expect(await conversationOf(redis, first)).toMatchObject({ open: false });
  const retention = { ...settings.retention, dispatches: -1000 };
  await createLocal(redis, () => ({ ...settings, retention })).sweep(async () => {}, signal);
  await local.write(first, "w4", { kind: "comment", body: "Late" }, signal);
  expect(await redis.keys("cs:local*")).toEqual(["cs:local-count"]);
  await expect(local.read(first, null, signal)).rejects.toThrow("Retention has removed LOCAL-1");
});

test("advice names the command line, and what is quoted stays as it was", () => {
  const quoted = "> comment `/countersign stop`\n```\n, /countersign stop\n```";
  expect(
    forCommandLine(`, this needs you\n${quoted}\nComment \`/countersign approve always\`.`, "LOCAL-2"),
  ).toBe(`This needs you\n${quoted}\nRun \`countersign approve LOCAL-2 always\`.`);
});

test("a task loses no word to its title", () => {
  expect(issueTextOf("Fix it\n")).toEqual({ title: "Fix it", description: "" });
  expect(issueTextOf("- [ ] a\r\n- [ ] b").description).toBe("- [ ] a\n- [ ] b");
  expect(issueTextOf("x".repeat(200)).description).toHaveLength(200);
});

test("a first line that is too long for a title gives its first sentence", () => {
  const task = `Accept a list, e.g. Set. ${"Today it is dropped. ".repeat(6)}`.trim();
  expect(issueTextOf(task)).toEqual({ title: "Accept a list, e.g. Set", description: task });
  expect(issueTextOf("Fix it. Then test it.").title).toBe("Fix it. Then test it.");
});
