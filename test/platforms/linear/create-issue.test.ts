import { expect, it } from "vitest";
import { refOf, signal, useLinear } from "./harness.js";

const setUp = useLinear();
const draft = { key: "one", repo: "acme/api", title: "Part one", description: "Ask @acme-bot." };

it("files and links an issue once, beside its parent, although every first reply is lost", async () => {
  const { linear, tracker } = await setUp({
    routes: { "acme/api": { labels: ["api"] }, "acme/web": { teams: ["OPS"] } },
  });
  const parent = await linear.openIssue({
    title: "All",
    team: "OPS",
    project: "Shop",
    labels: ["api", "risky"],
  });
  const blocker = await linear.openIssue({ title: "First" });
  const file = () =>
    tracker.createIssue({ ...draft, parent: refOf(parent), blockedBy: [refOf(blocker)] }, signal);
  for (const on of ["issueCreate", "issueRelationCreate"]) {
    linear.fail({ on, when: "after" });
    await expect(file()).rejects.toThrow("503");
  }
  expect(await tracker.read(await file(), null, signal)).toMatchObject({
    repos: ["acme/api"],
    triage: { labels: ["api"] },
    blockers: [blocker.identifier],
  });
  expect(linear.issues().slice(2)).toMatchObject([
    { identifier: "OPS-2", parentId: parent.id, projectId: parent.projectId },
  ]);
});

it.each([{ teams: ["operations"] }, { projects: ["shop"] }, { teams: ["ENG"], labels: ["API"] }])(
  "follows the route %j",
  async (route) => {
    const { linear, tracker } = await setUp({
      routes: { "acme/api": route, "acme/web": { teams: ["ENG"] } },
    });
    await linear.openIssue({ title: "Older", project: "Shop", labels: ["api", "chore"] });
    const facts = await tracker.read(
      await tracker.createIssue({ ...draft, labels: ["chore"] }, signal),
      null,
      signal,
    );
    expect(facts.repos).toEqual(["acme/api"]);
    expect(facts.triage.labels).toContain("chore");
  },
);

it("files nothing without a route or with an unknown label", async () => {
  const { linear, tracker } = await setUp({
    routes: { "acme/api": { teams: ["ENG"] }, "acme/web": { teams: ["GONE"] } },
  });
  await expect(tracker.createIssue({ ...draft, repo: "acme/web" }, signal)).rejects.toThrow(
    "repos.acme/web.linear",
  );
  await expect(tracker.createIssue({ ...draft, labels: ["odd"] }, signal)).rejects.toThrow('no label "odd"');
  expect(linear.issues()).toEqual([]);
});

it("starts nothing, and still sweeps the comments and the close", async () => {
  const { linear, tracker, meanings } = await setUp({ routes: { "acme/api": { teams: ["ENG"] } } });
  const swept: unknown[] = [];
  const sweep = () => tracker.sweep(async (_, payload) => void swept.push(payload), signal);
  await sweep();
  await tracker.createIssue(draft, signal);
  await sweep();
  expect([await meanings(), swept]).toEqual([[], []]);

  await linear.issues()[0]!.comment("Use blue.");
  await linear.issues()[0]!.close();
  await sweep();
  expect(swept).toMatchObject([{ kind: "commented" }, { kind: "closed" }]);
});

it("sets a session's plan only when it changes", async () => {
  const { linear, write, operations } = await setUp({ auth: "oauth" });
  const issue = await linear.openIssue({ title: "All", assigned: true });
  const session = issue.sessions()[0]!.id;
  for (const [index, status] of (["pending", "pending", "completed"] as const).entries()) {
    const plan = [{ content: "Build", status }];
    await write(issue, `w${index}`, {
      kind: "status",
      state: "working",
      summary: "Working.",
      body: "Working.",
      session,
      plan,
    });
  }
  expect(issue.sessions()[0]!.plan).toEqual([{ content: "Build", status: "completed" }]);
  expect(operations().filter((name) => name === "agentSessionUpdate")).toHaveLength(2);
});
