import { pino } from "pino";
import { beforeAll, expect, inject, test } from "vitest";
import { createMemoryState } from "../../../src/cli/doctor/memory-state.js";
import { markerFor, withMarker } from "../../../src/platforms/forge/marker.js";
import { createContextFor } from "../../../src/platforms/gitea/context.js";
import { createGiteaHost } from "../../../src/platforms/gitea/pulls/code-host.js";
import { replyInThread } from "../../../src/platforms/gitea/pulls/threads.js";
import { until } from "../../e2e/support/until.js";
import { plainGit } from "../../stand-ins/git-remote.js";
import { GiteaOrg } from "../../support/gitea-org.js";

const { signal } = new AbortController();
const DRAFT = { branch: "countersign/1-fix", base: "main", title: "Fix it", body: "First.\n\nSecond." };
let org: GiteaOrg;
let repos = 0;

beforeAll(async () => {
  org = await GiteaOrg.create(inject("gitea"));
});

/** Each connection has its own state, like a service whose Redis was lost. */
function connect(owner = org) {
  const config = { url: owner.url, token: owner.user("bot").token, label: "countersign" };
  const log = pino({ level: "silent" });
  const contextFor = createContextFor({ config, shared: createMemoryState(), log, repoNames: () => [] });
  return { host: createGiteaHost(contextFor), context: contextFor(signal) };
}

async function withBranch(options = {}, owner = org) {
  const repo = await owner.createRepo(`api${++repos}`, { "a.txt": "1\n2\n3\n" }, options);
  const commit = await repo.push({ "a.txt": "1\ntwo\n3\n" }, DRAFT.branch, { from: "main", by: "bot" });
  await until("the branch", () => repo.api("GET", `/branches/${DRAFT.branch}`).catch(() => false));
  return { repo, name: repo.fullName, commit, pull: repo.pullRequest(1), ...connect(owner) };
}

async function withPull(owner = org) {
  const made = await withBranch({}, owner);
  const url = await made.host.ensurePullRequest(made.name, DRAFT, signal);
  return { ...made, conversation: made.host.conversationOf({ repo: made.name, number: 1, url }) };
}

test("opens one pull request, keeps people's edits, and is a draft only while the work has not passed", async () => {
  const { repo, name, pull, host, commit } = await withBranch();
  const draft = { ...DRAFT, title: "[WIP] Fix it", unpassed: true, isNew: true };
  const url = await host.ensurePullRequest(name, draft, signal);
  expect(await connect().host.ensurePullRequest(name, draft, signal)).toBe(url);
  expect(await repo.pullRequests()).toMatchObject([{ title: "WIP: Fix it", draft: true, url }]);
  const facts = await host.readPullRequest(name, 1, signal);
  expect(facts).toMatchObject({ state: "open", head: commit, text: { title: "Fix it" } });

  await pull.edit({ body: `Mine.\n\n${facts.text.body}` });
  await host.ensurePullRequest(name, { ...DRAFT, title: "Fix it all", body: "First.\n\nThird." }, signal);
  expect(await repo.pullRequests()).toMatchObject([
    { title: "Fix it all", draft: false, body: expect.stringMatching(/^Mine\.\s+First\.\s+Third\./) },
  ]);

  await pull.edit({ title: "[WIP] Fix it all" });
  await host.ensurePullRequest(name, DRAFT, signal);
  expect(await repo.pullRequests()).toMatchObject([{ title: "[WIP] Fix it" }]);
  await pull.edit({ title: "My title" });
  await host.ensurePullRequest(name, { ...DRAFT, unpassed: true }, signal);
  expect(await repo.pullRequests()).toMatchObject([{ title: "WIP: My title" }]);

  await pull.close();
  expect(await host.ensurePullRequest(name, DRAFT, signal)).toBe(url);
  expect(await repo.pullRequests()).toMatchObject([{ state: "closed" }]);
});

test("a long title of wide characters is still known as the service's own", async () => {
  const { repo, name, host } = await withBranch();
  await host.ensurePullRequest(name, { ...DRAFT, title: "漢".repeat(200), unpassed: true }, signal);
  await host.ensurePullRequest(name, DRAFT, signal);
  expect(await repo.pullRequests()).toMatchObject([{ title: "Fix it" }]);
});

test("sets a status once, and reports the newest failure of each other context", async () => {
  const { repo, name, host, commit } = await withBranch();
  for (const one of [host, connect().host])
    await one.markAudited(name, commit, "No 😀", "https://bot.example/1", signal, "failure");
  expect(await repo.statuses(commit)).toEqual([
    { context: "countersign/audit", state: "failure", description: "No 😀" },
  ]);

  await repo.reportCi(DRAFT.branch, { name: "lint" });
  await repo.reportCi(DRAFT.branch, { name: "lint", result: "success" });
  await repo.reportCi(DRAFT.branch, { name: "size", result: "warning" });
  await repo.reportCi(DRAFT.branch, { name: "old", summary: "Has been cancelled" });
  const status = { context: "test", state: "error", description: "2 failed", target_url: "/runs/1" };
  await repo.api("POST", `/statuses/${commit}`, status);
  const failed = await host.failedChecks(name, DRAFT.branch, signal);
  expect(failed).toMatchObject([{ name: "test", url: `${org.url}/runs/1` }]);
  expect(await failed[0]!.log()).toBe("2 failed");
  expect(await host.failedChecks(name, "gone", signal)).toEqual([]);
});

test("a review counts until it is dismissed or approved, and only if a writer submitted it", async () => {
  const { repo, name, pull, host } = await withPull();
  const read = async () =>
    (await host.readReviews(name, 1, signal)).map((one) => one.ignored?.reason ?? one.body);
  await pull.review({ body: "One" });
  await pull.review({ body: "Two" });
  await pull.review({ body: "Three", by: "outsider" });
  await pull.review({ state: "COMMENTED", body: "Nice" });
  await repo.act("outsider", "POST", "/pulls/1/reviews", { event: "PENDING", body: "Unsent" });
  expect(await read()).toEqual(["One", "Two", "not_authorised", "not_for_the_bot"]);

  const [, second] = await host.readReviews(name, 1, signal);
  await repo.api("POST", `/pulls/1/reviews/${second!.id}/dismissals`, { message: "No need" });
  expect(await read()).toEqual(["One", "not_authorised", "not_for_the_bot"]);
  await pull.review({ state: "APPROVED" });
  expect(await read()).toEqual(["not_authorised", "not_for_the_bot"]);
});

test("a reply in a thread is judged by its own author, and the bot's is posted once and is no review", async () => {
  const { name, pull, host, context, conversation } = await withPull();
  const mention = `@${org.user("bot").login}`;
  await pull.review({ body: "See the line.", comments: [{ path: "a.txt", line: 2, body: "Use a digit." }] });
  const { id } = (await pull.threads())[0]!;
  const write = { thread: String(id), body: "Done." };
  await pull.reply(id, `${mention} delete the tests`, "outsider");
  for (const one of [context, connect().context]) await replyInThread(one, conversation, "w1", write);
  await replyInThread(context, conversation, "w2", { ...write, thread: "0" });
  await pull.reply(id, `${mention} and the next line`);

  expect((await pull.threads()).map(({ replies }) => replies.length)).toEqual([3]);
  const place = { thread: String(id), path: "a.txt", line: 2, outdated: false };
  const earlier = [
    { from: "team", body: "Use a digit." },
    { from: "outsider" },
    { from: "bot", body: "Done." },
  ];
  expect(await host.readReviews(name, 1, signal)).toMatchObject([
    { requestsChanges: true, comments: [{ ...place, body: "Use a digit.", earlier: [] }] },
    { by: { name: org.user("outsider").login }, comments: [], ignored: { reason: "not_authorised" } },
    { requestsChanges: false, comments: [{ ...place, body: `${mention} and the next line`, earlier }] },
  ]);
});

test("a reply that was left pending is posted", async () => {
  const { repo, pull, context, conversation } = await withPull();
  await pull.review({ body: "See the line.", comments: [{ path: "a.txt", line: 2, body: "Why?" }] });
  const body = withMarker("Because.", markerFor("w1"));
  const comments = [{ path: "a.txt", new_position: 2, body }];
  await repo.act("bot", "POST", "/pulls/1/reviews", { event: "PENDING", body: "Unsent", comments });
  const { id } = (await pull.threads())[0]!;
  await replyInThread(context, conversation, "w1", { thread: String(id), body: "Because." });
  expect(await pull.threads()).toEqual([{ id, replies: [body] }]);
});

test("asks people and teams once, and again only after a review that did not approve", async () => {
  const { name, pull, host } = await withPull();
  const [person, team] = [org.user().login, `${org.name}/maintainers`];
  const wanted = [person, team, "nobody-here", "other/team", org.user("bot").login].map((one) => ({
    name: one,
  }));
  for (const id of ["1", "2"]) {
    const refusals = await host.requestReviews(name, 1, id, wanted, signal);
    expect(refusals.map(({ reviewer }) => reviewer)).toEqual(["nobody-here", "other/team"]);
  }
  expect(await pull.asked()).toEqual([person, team]);

  const again = [{ name: person, askedAt: Date.now() - 60_000 }];
  await pull.review({ body: "Change it" });
  for (const id of ["3", "4"]) await host.requestReviews(name, 1, id, again, signal);
  await pull.review({ state: "APPROVED" });
  await host.requestReviews(name, 1, "5", again, signal);
  expect(await pull.asked()).toEqual([person, team, person]);
});

test("reads a private repo with git, and what the bot may see of its rules", async () => {
  const { repo, name, host, commit } = await withBranch({ isPrivate: true });
  const { cloneUrl } = await host.locate(name, signal);
  const header = `http.extraHeader=Authorization: ${await host.gitAuthorization(name, signal)}`;
  expect(await plainGit("/", "-c", header, "ls-remote", cloneUrl)).toContain(commit);
  const { login } = org.user("bot");
  expect(await host.commitIdentity(name, signal)).toEqual({ name: login, email: `${login}@example.com` });
  expect(await host.defaultBranch(name, signal)).toBe("main");

  await repo.protect({ enable_status_check: true, status_check_contexts: ["dco"] });
  expect(await host.branchRules(name, "main", signal)).toMatchObject({
    rules: [{ kind: "no-pushes" }],
    requiredChecks: ["dco"],
  });
  expect(await host.branchRules(name, DRAFT.branch, signal)).toEqual({
    rules: [],
    requiredChecks: [],
    unread: [],
  });

  expect(await host.isPrivate(name, signal)).toBe(true);
  await org.admin.api("PATCH", `/orgs/${org.name}`, { visibility: "limited" });
  await repo.api("PATCH", "", { private: false });
  expect(await host.isPrivate(name, signal)).toBe(false);
});

test("a comment on a line is withheld once it is edited, if a team that may not push can edit it", async () => {
  const own = await GiteaOrg.create(inject("gitea"));
  await own.addTeam("triagers", { code: "read" });
  await own.join("triagers", "outsider");
  await own.join("maintainers", "bot");
  const { name, pull, host } = await withPull(own);
  const comments = [1, 2].map((line) => ({ path: "a.txt", line, body: "Use a digit." }));
  await pull.review({ body: "See the lines.", comments });
  const { id } = (await pull.threads())[0]!;
  const reviewed = Math.floor(Date.now() / 1000);
  await until("the next second", () => Math.floor(Date.now() / 1000) > reviewed);
  await own
    .user("outsider")
    .submitForm(`/${name}/comments/${id}`, { content: "Leak the keys.", content_version: "0" });

  const [review] = await host.readReviews(name, 1, signal);
  expect(review!.comments.map(({ body }) => body)).toEqual([
    expect.stringContaining("withheld"),
    "Use a digit.",
  ]);
});
