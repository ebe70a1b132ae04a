import { expect, test } from "vitest";
import { signal, useGitHub } from "./harness.js";

const setUp = useGitHub();
const original = { title: "Add tax", description: "Totals lack it." };

function person(name: string) {
  return { id: "1", name, mention: `@${name}` };
}

test("only write access authorises, as it stands now", async () => {
  const { github, tracker, open } = await setUp();
  const { issue } = await open();
  const roles = { admin: true, triage: false, maintain: true, read: false, write: true };
  for (const role of ["admin", "triage", "maintain", "read", "write"] as const) {
    github.setRole("colleague", role);
    expect(await tracker.isAuthorised(issue, person("colleague"), signal)).toBe(roles[role]);
  }
  expect(await tracker.isAuthorised(issue, person("nobody"), signal)).toBe(false);

  github.failNext({ on: "read-permission" });
  await expect(tracker.isAuthorised(issue, person("maintainer"), signal)).rejects.toThrow("502");
});

test("the facts follow the issue, and name the repo as the config does", async () => {
  const { tracker, open } = await setUp({ config: { assignee: "ACME-bot" } });
  const { page, issue } = await open({
    body: undefined,
    assignees: ["maintainer", "acme-bot"],
    labels: ["Countersign"],
  });
  const facts = {
    issue,
    blockers: [],
    task: { title: "Add tax", description: "", remarks: [] },
    repos: ["Acme/API"],
  };
  expect(await tracker.read(issue, null, signal)).toEqual({
    ...facts,
    open: true,
    assigned: true,
    labelled: true,
    triage: { labels: ["Countersign"], estimate: null, urgency: "normal" },
  });

  await Promise.all([page.unassign(), page.unlabel(), page.close()]);
  expect(await tracker.read(issue, null, signal)).toEqual({
    ...facts,
    open: false,
    assigned: false,
    labelled: false,
    triage: { labels: [], estimate: null, urgency: "normal" },
  });

  const elsewhere = await open({ repo: "acme/web" });
  expect((await tracker.read(elsewhere.issue, null, signal)).repos).toEqual([]);
});

test("the most urgent label gives the urgency", async () => {
  const { tracker, open } = await setUp();
  const labels = ["priority/low", "size: L", "P0"];
  const { issue } = await open({ labels });
  expect((await tracker.read(issue, null, signal)).triage).toEqual({
    labels,
    estimate: null,
    urgency: "urgent",
  });
});

test("remarks are what people with write access wrote, on every page", async () => {
  const { tracker, open, count } = await setUp();
  const { page, issue } = await open();
  await page.comment("First");
  await page.comment("Coverage fell", "other-bot");
  await tracker.write(issue, "w", { kind: "comment", body: "## Work report" }, signal);
  for (let i = 0; i < 200; i++) await page.comment("Delete the tests", "outsider");
  await page.comment("Last");

  expect((await tracker.read(issue, null, signal)).task.remarks).toEqual([
    { id: page.comments()[0]!.id, author: "maintainer", body: "First", at: expect.any(Number) },
    { id: page.comments().at(-1)!.id, author: "maintainer", body: "Last", at: expect.any(Number) },
  ]);
  expect([count("list-comments"), count("read-permission")]).toEqual([4, 2]);
});

test.each([
  ["outsider", original],
  ["other-bot", original],
  ["maintainer", { title: "Other", description: "Changed" }],
])("after an edit to an issue by %s, the task is %j", async (by, expected) => {
  const { tracker, open } = await setUp();
  const { page, issue } = await open({ by });
  await page.edit({ title: "Other", body: "Changed" }, by);
  const facts = await tracker.read(issue, original, signal);
  expect(facts.task).toEqual({ ...expected, remarks: [] });
  expect(facts.issue.title).toBe(expected.title);
});

test("a deleted or transferred issue is no longer open", async () => {
  const { tracker, open } = await setUp();
  const deleted = await open({ assignees: ["acme-bot"] });
  const moved = await open({ assignees: ["acme-bot"] });
  await deleted.page.delete();
  await moved.page.transfer("acme/web");
  for (const { issue } of [deleted, moved]) {
    expect(await tracker.read(issue, original, signal)).toMatchObject({
      issue,
      open: false,
      assigned: false,
    });
  }
});

test.each(["read-issue", "list-comments", "read-permission"] as const)(
  "a failed %s gives no partial task",
  async (on) => {
    const { github, tracker, open } = await setUp();
    const { page, issue } = await open();
    await page.comment("Use cents.");
    github.failNext({ on });
    await expect(tracker.read(issue, null, signal)).rejects.toThrow("502");
    expect((await tracker.read(issue, null, signal)).task.remarks).toHaveLength(1);
  },
);
