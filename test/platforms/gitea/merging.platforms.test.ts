import { pino } from "pino";
import { beforeAll, expect, inject, test } from "vitest";
import { createMemoryState } from "../../../src/cli/doctor/memory-state.js";
import { createContextFor } from "../../../src/platforms/gitea/context.js";
import { applyWrite } from "../../../src/platforms/gitea/issues/write.js";
import { createGiteaHost } from "../../../src/platforms/gitea/pulls/code-host.js";
import { until } from "../../e2e/support/until.js";
import { GiteaOrg } from "../../support/gitea-org.js";

const { signal } = new AbortController();
const BRANCH = "countersign/1-fix";
let org: GiteaOrg;
let repos = 0;

beforeAll(async () => {
  org = await GiteaOrg.create(inject("gitea"));
});

async function newRepo() {
  const repo = await org.createRepo(`api${++repos}`, { "a.txt": "1\n" });
  const config = { url: org.url, token: org.user("bot").token, label: "countersign" };
  const log = pino({ level: "silent" });
  const contextFor = createContextFor({ config, shared: createMemoryState(), log, repoNames: () => [] });
  return { repo, name: repo.fullName, host: createGiteaHost(contextFor), context: contextFor(signal) };
}

async function withPull() {
  const { repo, name, host } = await newRepo();
  const head = await repo.push({ "b.txt": "2\n" }, BRANCH, { from: "main", by: "bot" });
  await until("the branch", () => repo.api("GET", `/branches/${BRANCH}`).catch(() => false));
  const pull = await repo.openPull({ title: "Fix", head: BRANCH, by: "bot" });
  const request = { head, isUpToDate: true, title: "Fix it", message: "Because." };
  const tryMerge = (changes = {}) => host.merge(name, 1, { ...request, ...changes }, signal);
  const merge = (changes = {}) =>
    until("Gitea to look for conflicts", async () => {
      const result = await tryMerge(changes);
      return result.kind !== "not-yet" && result;
    });
  return { repo, name, host, head, pull, tryMerge, merge, facts: () => host.readMergeFacts(name, 1, signal) };
}

test("waits for the base's rules, even as an admin, and then fast-forwards once", async () => {
  const { repo, name, host, head, pull, facts, tryMerge, merge } = await withPull();
  await repo.setRole("bot", "admin");
  const contexts = ["ci/*", "countersign/audit"];
  await repo.protect({ required_approvals: 1, enable_status_check: true, status_check_contexts: contexts });
  await repo.reportCi(head, { name: "lint" });
  await pull.approve("outsider");
  await pull.review({ body: "No" });
  expect(await facts()).toMatchObject({
    approvals: [],
    requestsForChanges: [{ name: org.user().login }],
    checks: { failing: ["lint"], pending: ["ci/*"] },
    unmetRules: ["main requires an approving review."],
  });
  expect(await merge()).toMatchObject({ kind: "refused", reason: expect.stringContaining("status checks") });

  await pull.approve();
  for (const check of ["lint", "ci/unit/node"]) await repo.reportCi(head, { name: check, result: "success" });
  await host.markAudited(name, head, "Passed", "", signal);
  expect(await facts()).toMatchObject({
    approvals: [{ by: { name: org.user().login }, commit: head }],
    requestsForChanges: [],
    checks: { failing: [], pending: [] },
    unmetRules: [],
  });
  expect(await tryMerge({ head: await repo.git("rev-parse", "main") })).toEqual({ kind: "not-yet" });
  expect([await merge(), await merge()]).toEqual(Array(2).fill({ kind: "merged", commit: head }));
  expect(await repo.git("rev-parse", "main")).toBe(head);
});

test("a base that has moved stops a fast-forward, and is caught up with or squashed onto", async () => {
  const { repo, name, host, head, pull, tryMerge, merge } = await withPull();
  const base = await repo.push({ "c.txt": "3\n" });
  await repo.protect({ enable_push: true, block_on_outdated_branch: true });
  await until("Gitea to see that the branch is behind", async () => {
    const { mergeable } = await repo.api<{ mergeable: boolean }>("GET", "/pulls/1");
    return mergeable && (await tryMerge()).kind === "must-catch-up";
  });
  await repo.protect({ enable_push: true });
  expect(await tryMerge()).toEqual({ kind: "not-yet" });
  expect(await repo.git("rev-parse", "main")).toBe(base);

  const result = await merge({ isUpToDate: false });
  const commit = await repo.git("rev-parse", "main");
  expect(result).toEqual({ kind: "merged", commit });
  expect(await repo.git("log", "-1", "--format=%P %B", "main")).toContain(`${base} Fix it\n\nBecause.`);
  expect(await host.readPullRequest(name, 1, signal)).toMatchObject({
    head,
    mergeCommit: commit,
    fromFork: false,
  });
  await pull.revert();
  expect(await repo.git("diff", base, "main")).toBe("");
});

test("reads a fork's pull request and the issue that it closes, which a revert reopens", async () => {
  const { repo, name, host, context } = await newRepo();
  const page = await repo.openIssue({ title: "Add tax" });
  await repo.openIssue({ title: "Only quoted" });
  const body = "Fixes #1, fixes #9 and `closes #2`.";
  const pull = await repo.offerChange({
    branch: "tax",
    files: { "d.txt": "4\n" },
    title: "Mine",
    body,
    fromFork: true,
  });
  const head = await pull.push({ "d.txt": "5\n" });
  const facts = await host.readPullRequest(name, 3, signal);
  const author = { name: org.user("outsider").login };
  expect(facts).toMatchObject({
    head,
    branch: "tax",
    fromFork: true,
    author,
    draft: false,
    mergeCommit: null,
  });
  expect(await repo.git("rev-parse", facts.headRef)).toBe(head);
  expect(await host.listOpenPulls(name, signal)).toEqual([{ number: 3, head }]);
  const issues = await host.issuesClosedBy(name, 3, signal);
  expect(issues).toMatchObject([{ identifier: page.identifier, title: "Add tax" }]);

  await page.close();
  await applyWrite(context, issues[0]!, "r", { kind: "work-reverted" });
  expect(await page.isOpen()).toBe(true);
});
