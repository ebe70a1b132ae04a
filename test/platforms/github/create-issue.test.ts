import { expect, it } from "vitest";
import { signal, useGitHub } from "./harness.js";

const setUp = useGitHub();
const draft = {
  key: "one",
  repo: "acme/api",
  title: "Part one",
  description: "Ask @maintainer or @acme-bot.",
};

it("files and links an issue once, although every first reply is lost", async () => {
  const { github, tracker, open, count } = await setUp();
  const [parent, blocker] = [(await open()).issue, (await open()).issue];
  const file = () =>
    tracker.createIssue({ ...draft, labels: ["chore", "Countersign"], parent, blockedBy: [blocker] }, signal);
  const writes = ["create-issue", "add-sub-issue", "add-blocker"] as const;
  for (const on of writes) {
    github.failNext({ on, when: "after" });
    await expect(file()).rejects.toThrow("502");
  }
  const issue = await file();
  expect(await file()).toEqual(issue);
  expect(writes.map(count)).toEqual([1, 1, 1]);
  expect(github.issues()).toMatchObject([{ subIssues: [3] }, {}, { labels: ["chore"] }]);
  expect(await tracker.read(issue, null, signal)).toMatchObject({
    task: { description: draft.description },
    blockers: [blocker.identifier],
  });
});

it("starts nothing with a person's token, and still sweeps the comments and the close", async () => {
  const { github, tracker, heard } = await setUp({ tokenOwner: "maintainer" });
  const swept: unknown[] = [];
  const sweep = () => tracker.sweep(async (_, payload) => void swept.push(payload), signal);
  await sweep();
  await tracker.createIssue(draft, signal);
  expect(await heard()).toMatchObject({ kind: "ignored", reason: "own_write" });
  await sweep();
  expect(swept).toEqual([]);

  const { page } = github.issues()[0]!;
  await page.comment("Use blue.");
  await page.close();
  await sweep();
  expect(swept).toHaveLength(2);
  for (const action of ["commented", "closed"])
    expect(swept).toContainEqual(expect.objectContaining({ action }));
});

it("says so when the server has no dependencies", async () => {
  const { tracker, open } = await setUp({ dependencies: false });
  const blockedBy = [(await open()).issue];
  await expect(tracker.createIssue({ ...draft, blockedBy }, signal)).rejects.toThrow("no issue dependencies");
});
