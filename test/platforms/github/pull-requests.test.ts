import { describe, expect, test } from "vitest";
import { signal, useGitHub } from "./harness.js";

const setUp = useGitHub();
const branch = "countersign/fix";
const passed = { branch, base: "main", title: "Add tax", body: "Passed" };
const unpassed = { ...passed, title: "[Not passed] Add tax", body: "Not passed", unpassed: true };

async function opened(draft = passed, options = {}) {
  const all = await setUp(options);
  const ensure = (wanted: typeof passed) => all.tracker.ensurePullRequest("acme/api", wanted, signal);
  await ensure(draft);
  return { ...all, ensure, pull: all.github.pullRequest(1), view: () => all.github.pullRequests()[0] };
}

test("only what may need a round or decide a merge becomes an event", async () => {
  const { github, tracker, pull, heard, repo } = await opened();
  const onBranch = { kind: "pull", names: [`acme/api:${branch}`] };
  const onPull = { kind: "pull", names: ["acme/api#1", `acme/api:${branch}`] };
  const nothing = { kind: "of-no-interest" };
  const push = (ref: string) =>
    github.sendWebhook("push", { ref, deleted: false, repository: { full_name: "acme/api" } });
  const { payload } = github.webhooks().at(-1)!;
  const synchronize = (sender: unknown) =>
    github.sendWebhook("pull_request", { ...payload, action: "synchronize", sender });
  for (const [action, expected] of [
    [() => pull.review({}), onPull],
    [() => pull.review({ comments: [{ path: "a", line: 1, body: "No" }] }), onPull],
    [() => github.closePullRequest(1).then(() => pull.reopen()), onPull],
    [() => synchronize({ id: 7, login: "maintainer" }), onPull],
    [() => synchronize(payload.sender), { reason: "own_write" }],
    [() => github.reportCi(branch, { name: "test" }), onBranch],
    [() => github.reportCi(branch, { name: "test", as: "status", result: "error" }), onBranch],
    [() => github.reportCi(branch, { name: "test", result: "success" }), { ...onBranch, mergeOnly: true }],
    [() => github.reportCi(branch, { name: "test", as: "status", result: "pending" }), nothing],
    [() => github.reportCi(branch, { name: "test", result: "cancelled" }), onBranch],
    [() => github.reportCi("main", { name: "test" }), { names: ["acme/api:main"], mergeOnly: true }],
    [() => pull.dismiss(), { ...onPull, mergeOnly: true }],
    [() => tracker.markAudited("acme/api", repo.commit, "No", github.url, signal, "failure"), nothing],
    [() => push("refs/heads/release/1"), { names: ["acme/api:release/1"] }],
    [() => push(`refs/heads/${branch}`), nothing],
    [() => push("refs/tags/v1"), nothing],
  ] as const) {
    await action();
    expect(await heard(), String(action)).toMatchObject(expected);
  }
});

test("a review counts while a writer stands by it, and looking again costs no quota on any node", async () => {
  const { github, tracker, pull, newNode } = await opened();
  github.setRole("colleague", "write");
  const comments = [{ path: "tax.ts", line: 3, body: "Use cents." }];
  await pull.review({ body: "Taken back", by: "colleague", comments });
  await pull.review({ state: "APPROVED", by: "colleague" });
  for (const by of ["outsider", "other-bot"]) await pull.review({ body: "Not theirs to say", by });
  await pull.review({ state: "APPROVED" });
  await pull.review({ body: "Stands", comments });
  await pull.review({ state: "COMMENTED" });
  async function look(node: typeof tracker) {
    await node.readPullRequest("acme/api", 1, signal);
    await node.failedChecks("acme/api", branch, signal);
    return node.readReviews("acme/api", 1, signal);
  }
  const reviews = await look(tracker);
  expect(reviews).toMatchObject([
    { body: "", ignored: { reason: "not_authorised" } },
    { body: "", ignored: { reason: "other_bot" } },
    { body: "Stands", by: { name: "maintainer" }, comments },
  ]);

  // A node looks up its own account once, at start-up.
  const other = newNode();
  await other.describeSetup(signal);
  const before = github.requests().length;
  expect(await look(other)).toEqual(reviews);
  expect(
    github
      .requests()
      .slice(before)
      .map(({ status }) => status),
  ).toEqual([304, 304, 304, 304, 304]);
});

test("failed checks come from both systems, and a missing permission hides only its own part", async () => {
  const { github, tracker } = await opened();
  await github.reportCi(branch, { name: "mended" });
  await github.reportCi(branch, { name: "mended", result: "success" });
  await github.reportCi(branch, { name: "job", summary: "Exit 1", log: `${"x\n".repeat(50_000)}The end` });
  await github.reportCi(branch, { name: "scan", as: "check", summary: "Two flaws" });
  await github.reportCi(branch, { name: "legacy", as: "status", summary: "Build failed" });
  await github.reportCi(branch, { name: "countersign/audit", as: "status" });
  const failed = () => tracker.failedChecks("acme/api", branch, signal);
  const checks = await failed();
  const [log, ...others] = await Promise.all(checks.map((check) => check.log()));
  expect(log).toMatch(/\nx\nThe end$/);
  expect(log!.length).toBeLessThan(70_000);
  expect(others).toEqual(["Two flaws", "Build failed"]);
  expect(github.requests().find(({ operation }) => operation === "read-storage")!.headers).not.toHaveProperty(
    "authorization",
  );

  github.failNext({ on: "read-job-log", as: 403 });
  expect(await checks[0]!.log()).toBe("Exit 1");
  github.failNext({ on: "list-check-runs", as: 403 });
  expect(await failed()).toMatchObject([{ name: "legacy" }]);
});

test("only a name's newest result counts, a timeout is a failure, and waiting for a person is not", async () => {
  const { github, tracker } = await opened();
  const timeout = "The job has exceeded the maximum execution time of 1m0s";
  for (const result of [
    { name: "title" },
    { name: "title", suite: 2, result: "success" },
    { name: "rerun" },
    { name: "rerun", suite: 2, result: "in_progress" },
    { name: "broke", result: "success" },
    { name: "broke", suite: 2 },
    {
      name: "slow",
      result: "cancelled",
      annotations: [timeout],
      log: "##[error]The operation was canceled.",
    },
    { name: "stopped", result: "cancelled", annotations: ["The run was canceled by @maintainer."] },
    { name: "cla", as: "check", result: "action_required" },
    { name: "preview", as: "status", summary: "Authorization required to deploy." },
  ] satisfies Parameters<typeof github.reportCi>[1][])
    await github.reportCi(branch, result);
  const failed = await tracker.failedChecks("acme/api", branch, signal);
  expect(failed.map(({ name }) => name)).toEqual(["broke", "slow"]);
  expect(await failed[1]!.log()).toBe(`##[error]The operation was canceled.\n\n${timeout}`);
});

describe("work that has not passed", () => {
  test("turns the pull request into a draft and back, even when a reply is lost", async () => {
    const { github, ensure, view } = await opened();
    github.failNext({ on: "set-draft", when: "after" });
    await expect(ensure(unpassed)).rejects.toThrow("502");
    await ensure(unpassed);
    expect(view()).toMatchObject({ draft: true, title: unpassed.title });
    await ensure(passed);
    expect(view()).toMatchObject({ draft: false, title: passed.title });
  });

  test("leaves alone the title and the draft state that a person chose", async () => {
    const { ensure, pull, view } = await opened(unpassed);
    await pull.retitle("Mine");
    await pull.setDraft(false);
    await ensure(unpassed);
    await ensure(passed);
    expect(view()).toMatchObject({
      draft: false,
      title: "Mine",
      body: expect.stringMatching(/^Passed\n\n<!--[^\n]*$/),
    });
    await pull.setDraft(true);
    await ensure(unpassed);
    await ensure(passed);
    expect(view()).toMatchObject({ draft: true, title: "Mine" });
  });

  test("is a normal pull request where there are no drafts", async () => {
    const { ensure, view } = await opened(unpassed, { drafts: false });
    expect(view()).toMatchObject({ draft: false, title: unpassed.title });
    await ensure(passed);
    await ensure(unpassed);
    expect(view()).toMatchObject({ draft: false, title: unpassed.title });
  });
});
