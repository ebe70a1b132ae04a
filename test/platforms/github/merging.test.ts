import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createRemote } from "../../stand-ins/git-remote.js";
import { signal, useGitHub } from "./harness.js";

const setUp = useGitHub();
const REPO = "acme/api";
const BRANCH = "countersign/fix";
const NOT_YET = { kind: "not-yet" };
const refused = (words: string) => ({ kind: "refused", reason: expect.stringContaining(words) });
const requireChecks = (names: string[], strict = false) => ({
  type: "required_status_checks",
  parameters: {
    required_status_checks: names.map((context) => ({ context })),
    strict_required_status_checks_policy: strict,
  },
});

/** The bot's pull request, in a repo of its own. */
async function opened(options = {}) {
  const dir = await mkdtemp(join(tmpdir(), "cs-merging-"));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const remote = await createRemote(join(dir, "api.git"), { "a.txt": "1\n" });
  await remote.git("branch", BRANCH, "main");
  const all = await setUp({ repos: { [REPO]: remote.path }, ...options });
  const { github, tracker } = all;
  const head = await github.push({ "b.txt": "2\n" }, BRANCH);
  await tracker.ensurePullRequest(REPO, { branch: BRANCH, base: "main", title: "Fix", body: "Done" }, signal);
  const request = { head, isUpToDate: true, title: "Fix it", message: "Because." };
  return {
    ...all,
    remote,
    head,
    pull: github.pullRequest(1),
    facts: () => tracker.readMergeFacts(REPO, 1, signal),
    merge: (changes = {}) => tracker.merge(REPO, 1, { ...request, ...changes }, signal),
  };
}

test("squashes with the given message, once, even if the reply is lost", async () => {
  const { github, tracker, remote, head, merge, count } = await opened();
  github.failNext({ on: "merge-pull-request", when: "after", as: "disconnect" });
  await expect(merge()).rejects.toThrow("did not answer");
  const commit = await remote.git("rev-parse", "main");
  expect(await merge()).toEqual({ kind: "merged", commit });
  expect(count("merge-pull-request")).toBe(1);
  expect(await remote.git("log", "-1", "--format=%B", "main")).toBe("Fix it\n\nBecause.\n");
  expect(await remote.git("diff", head, "main")).toBe("");
  expect(await tracker.readPullRequest(REPO, 1, signal)).toMatchObject({
    state: "merged",
    mergeCommit: commit,
  });
});

test.each([
  [
    "merge",
    { type: "pull_request", parameters: { allowed_merge_methods: ["merge", "rebase"] } },
    "squash merge rebase",
  ],
  ["rebase", { type: "required_linear_history" }, "merge rebase"],
])("uses %s where the rules and the settings leave no better method", async (method, rule, methods) => {
  const { github, remote, merge } = await opened();
  Object.assign(github.branchSettings, { mergeMethods: [], rulesets: [{ branches: "main", rules: [rule] }] });
  expect(await merge()).toEqual(refused("no merge method in common"));
  github.branchSettings.mergeMethods = methods.split(" ");
  expect(await merge()).toEqual({ kind: "merged", commit: await remote.git("rev-parse", "main") });
  expect(github.merges()).toMatchObject([{ method }]);
  expect(await remote.git("show", "main:b.txt")).toBe("2");
});

test("the head is pinned, and the base is not", async () => {
  const { github, remote, pull, merge } = await opened();
  github.beforeNextMerge(() => pull.push({ "b.txt": "3\n" }));
  expect(await merge()).toEqual(NOT_YET);
  expect(github.merges()).toEqual([]);
  github.beforeNextMerge(() => github.push({ "c.txt": "4\n" }));
  expect(await merge({ head: pull.head() })).toMatchObject({ kind: "merged" });
  expect(await remote.git("diff", "--name-only", pull.head(), "main")).toBe("c.txt");
});

test("a verdict counts if it is a writer's latest, and names its commit", async () => {
  const { github, pull, head, facts } = await opened();
  for (const login of ["colleague", "leaver", "critic"]) github.setRole(login, "write");
  await pull.review({ by: "colleague" });
  for (const by of ["maintainer", "colleague", "leaver", "critic", "outsider", "other-bot", "acme-bot"])
    await pull.approve(by);
  await pull.review({ by: "critic" });
  await pull.review({ state: "COMMENTED" });
  await pull.dismiss("colleague");
  github.setRole("leaver", "read");
  const pushed = await pull.push({ "b.txt": "3\n" });
  expect(await facts()).toMatchObject({
    head: pushed,
    approvals: [{ by: { name: "maintainer" }, commit: head }],
    requestsForChanges: [{ name: "critic" }],
  });
});

describe.each(["never", "always"] as const)("a bot that may %s bypass the rules", (bypass) => {
  test("waits for checks, reviews and an up-to-date branch", async () => {
    const { github, tracker, pull, head, facts, merge, count } = await opened();
    const reviews = { type: "pull_request", parameters: { required_approving_review_count: 1 } };
    const rules = [requireChecks(["test", "countersign/audit"], true), reviews];
    github.branchSettings.rulesets = [{ branches: "main", rules, bypass }];
    await github.reportCi(head, { name: "lint" });
    await github.reportCi(head, { name: "docs", result: "in_progress" });
    expect(await facts()).toMatchObject({
      checks: { failing: ["lint"], pending: ["docs", "test"] },
      unmetRules: ["main requires an approving review."],
      mustCatchUp: false,
    });
    await pull.approve();
    await github.reportCi(head, { name: "test" });
    expect(await merge()).toEqual(refused('"test" has not passed'));
    await github.reportCi(head, { name: "test", result: "success" });
    expect(await merge()).toEqual(refused('"countersign/audit" has not passed'));
    await tracker.markAudited(REPO, head, "Passed", "", signal);
    await github.push({ "c.txt": "4\n" });
    expect(await facts()).toMatchObject({ mustCatchUp: true, unmetRules: [] });
    expect(await merge()).toEqual({ kind: "must-catch-up" });
    expect(count("merge-pull-request")).toBe(0);
    rules[0] = requireChecks(["test", "countersign/audit"]);
    expect(await merge()).toMatchObject({ kind: "merged" });
  });

  test("is held by a rule that only GitHub can judge", async () => {
    const { github, merge, count } = await opened();
    github.branchSettings.rulesets = [{ branches: "main", rules: [{ type: "update" }], bypass }];
    expect(await merge()).toEqual(refused(bypass === "always" ? "bypass list" : "blocks the merge"));
    expect(count("merge-pull-request")).toBe(0);
  });
});

test("classic protection counts, and GitHub's summary stands for checks that cannot be read", async () => {
  const { github, pull, head, facts, merge } = await opened({ fineGrained: true });
  github.branchSettings.protection.main = {
    requiredStatusCheckContexts: ["test"],
    requiresConversationResolution: true,
  };
  expect((await facts()).checks.pending).toEqual(["test", "checks that the bot may not read"]);
  await github.reportCi(head, { name: "test", result: "success" });
  await pull.review({ state: "COMMENTED", comments: [{ path: "b.txt", line: 1, body: "Why?" }] });
  expect(await merge()).toEqual(refused("thread to be resolved"));
  pull.deleteThread(pull.threads()[0]!.id);
  expect((await facts()).checks).toEqual({ failing: [], pending: [] });
  github.failNext({ on: "merge-pull-request", as: 403 });
  expect(await merge()).toEqual(refused("403"));
  expect(await merge()).toMatchObject({ kind: "merged" });
});

test("hands over to GitHub's queue once, learns of the group, and can leave", async () => {
  const { github, tracker, remote, head, heard, facts, merge, count } = await opened({ auth: "app" });
  const { merge_queues: _, ...earlier } = github.app.permissions;
  github.app.permissions = earlier;
  github.expireTokens();
  const queue = { type: "merge_queue", parameters: { merge_method: "SQUASH" } };
  github.branchSettings.rulesets = [
    { branches: "main", rules: [queue, requireChecks(["countersign/audit"])] },
  ];
  await tracker.markAudited(REPO, head, "Passed", "", signal);
  const base = await github.push({ "c.txt": "4\n" });
  expect((await facts()).hostQueue).toEqual({ entered: false, group: null });

  github.failNext({ on: "enqueue", when: "after" });
  await expect(merge()).rejects.toThrow("502");
  expect(await merge()).toEqual({ kind: "handed-over" });
  expect(count("enqueue")).toBe(1);
  await github.mergeQueue();
  const event = { kind: "pull", names: ["acme/api#1"], mergeOnly: true };
  const [push, group] = github.webhooks().slice(-2);
  expect([group!.event, await heard()]).toMatchObject(["merge_group", event]);
  await github.sendWebhook("push", push!.payload);
  expect(await heard()).toMatchObject(event);

  await tracker.leaveHostQueue!(REPO, 1, signal);
  await tracker.leaveHostQueue!(REPO, 1, signal);
  expect(await github.mergeQueue()).toEqual([]);

  await merge();
  const { commit } = (await github.mergeQueue())[0]!.group!;
  expect((await facts()).hostQueue).toEqual({ entered: true, group: { commit, base } });
  await tracker.markAudited(REPO, commit, "Passed", "", signal);
  expect(await github.mergeQueue()).toEqual([]);
  expect(await remote.git("rev-parse", "main")).toBe(commit);
  expect(await merge()).toEqual({ kind: "merged", commit });
});

test("a fork's pull request is offered by its number alone, and says what it closes", async () => {
  const { github, tracker, remote, head, open, heard } = await opened();
  const { issue, page } = await open();
  const fields = { branch: BRANCH, files: { "d.txt": "5\n" }, title: "Mine", body: "Fixes #2" };
  const pull = await github.openPullRequest({ ...fields, fromFork: true });
  const offered = { kind: "pull", names: ["acme/api#3"], offered: { repo: REPO, number: 3 } };
  expect(await heard()).toEqual(offered);
  const pushed = await pull.push({ "d.txt": "6\n" });
  expect(await heard()).toEqual(offered);
  const facts = await tracker.readPullRequest(REPO, 3, signal);
  expect(facts).toMatchObject({
    head: pushed,
    fromFork: true,
    author: { name: "outsider" },
    mergeCommit: null,
  });
  expect(await remote.git("rev-parse", facts.headRef)).toBe(pushed);
  expect(await tracker.listOpenPulls(REPO, signal)).toEqual([
    { number: 3, head: pushed },
    { number: 1, head },
  ]);
  expect(await tracker.issuesClosedBy(REPO, 3, signal)).toEqual([issue]);

  await pull.merge();
  await pull.revert();
  expect(await remote.git("ls-tree", "--name-only", "main")).toBe("a.txt");
  await tracker.write(issue, "r", { kind: "work-reverted" }, signal);
  expect(page.isOpen()).toBe(true);
  await page.close();
  await tracker.write(issue, "r", { kind: "work-reverted" }, signal);
  expect(page.isOpen()).toBe(false);
});
