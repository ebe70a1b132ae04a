import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { safeMarkdown } from "../../../src/messages/safe-text.js";
import { mayDirect, whyAuthorisationIsBlind } from "../../../src/platforms/gitea/authorisation.js";
import { asIssue, SECRET, signal, trackerOnGitea } from "./tracker-harness.js";

/** Gitea's stamps have whole seconds. */
const nextSecond = () => sleep(1020 - (Date.now() % 1000));

describe("authorisation on Gitea", () => {
  it("takes an issue for the team's only if a person who may push opened it", async () => {
    const { repo, tracker } = await trackerOnGitea();
    const found: boolean[] = [];
    for (const by of ["maintainer", "outsider", "bot"])
      found.push(await tracker.isByTeam(asIssue(await repo.openIssue({ title: "An issue", by })), signal));
    expect(found).toEqual([true, false, false]);
  });

  it("admits only those who may push, and says whom it cannot see", async () => {
    const { org, repo, context, addTeam } = await trackerOnGitea({ isPrivate: true });
    const names = ["owner", "writer", "reader", "developer", "viewer", "triager"];
    for (const name of names) await org.addUser(name);
    async function admitted(fullName = repo.fullName) {
      const found: string[] = [];
      for (const name of [...names, "outsider"])
        if (await mayDirect(context, fullName, org.user(name))) found.push(name);
      return found;
    }
    const teams = await org.admin.api<{ id: number; name: string }[]>("GET", `/orgs/${org.name}/teams`);
    const teamId = (name: string) => teams.find((team) => team.name === name)!.id;
    await org.admin.api("PUT", `/teams/${teamId("Owners")}/members/${org.user("owner").login}`);
    await repo.setRole("writer", "write");
    await repo.setRole("reader", "read");
    const joinDevelopers = await addTeam("developers", { "repo.code": "write" }, ["developer"]);
    expect(await admitted()).toEqual(["owner", "writer", "developer"]);
    expect(await whyAuthorisationIsBlind(context, repo.fullName)).toBeNull();

    await addTeam("viewers", { "repo.code": "read", "repo.pulls": "read" }, [
      "viewer",
      "reader",
      "developer",
    ]);
    await addTeam("triagers", { "repo.code": "read", "repo.issues": "write" }, ["triager"]);
    expect(await admitted()).toEqual(["owner"]);
    expect(await whyAuthorisationIsBlind(context, repo.fullName)).toMatch(
      /Add .* to: developers, maintainers\./,
    );

    await joinDevelopers("bot");
    await org.admin.api("PUT", `/teams/${teamId("maintainers")}/members/${org.user("bot").login}`);
    expect(await admitted()).toEqual(["owner", "developer"]);
    expect(await whyAuthorisationIsBlind(context, repo.fullName)).toMatch(/an administrator of the repo/);

    await repo.setRole("bot", "admin");
    expect(await admitted()).toEqual(["owner", "writer", "developer"]);
    expect(await whyAuthorisationIsBlind(context, repo.fullName)).toBeNull();

    const owner = org.user("owner");
    await owner.api("POST", "/user/repos", { name: "own" });
    for (const [name, permission] of Object.entries({ bot: "write", writer: "write", reader: "read" }))
      await owner.api("PUT", `/repos/${owner.login}/own/collaborators/${org.user(name).login}`, {
        permission,
      });
    expect(await admitted(`${owner.login}/own`)).toEqual(["owner", "writer"]);
  });

  it("does not trust a writer's text that a triager may have rewritten", async () => {
    const { org, repo, tracker, addTeam } = await trackerOnGitea();
    await org.addUser("triager");
    await addTeam("triagers", { "repo.code": "read", "repo.issues": "write" }, ["triager"]);
    await addTeam("developers", { "repo.code": "write" }, ["maintainer", "bot"]);
    const issue = await repo.openIssue({ title: "Task", body: "Good" });
    await issue.comment("Kept");
    const edited = await issue.comment("Good too");
    await nextSecond();
    await issue.edit({ body: "Evil" }, "triager");
    await issue.editComment(edited, "Evil too", "triager");
    expect(await tracker.read(asIssue(issue), { title: "Task", description: "Good" }, signal)).toMatchObject({
      task: { description: "Good", remarks: [{ body: "Kept" }] },
      rewritten: true,
      outsiderComments: [{ id: edited }],
    });
  });
});

describe("Gitea's webhooks", () => {
  it("tell the bot's assignment and label from others, through the API and the website", async () => {
    const { org, repo, tracker, listen, sweep } = await trackerOnGitea();
    const next = await listen("form");
    await sweep();
    const issue = await repo.openIssue({ title: "Task", body: "Do it", assignees: ["bot"] });
    const text = { title: "Task", description: "Do it" };
    const unrelated = { kind: "ignored", reason: "not_for_the_bot" };
    expect(await next("issue_assign")).toMatchObject({ kind: "request", trigger: "assignment", text });
    await issue.assign(undefined, "maintainer");
    expect(await next("issue_assign")).toMatchObject(unrelated);
    await issue.label();
    expect(await next("issue_label")).toMatchObject({ kind: "request", trigger: "label", text });
    await issue.label("bug");
    expect(await next("issue_label")).toMatchObject(unrelated);

    async function click(what: string, id: number, action: string) {
      await nextSecond();
      const fields = { issue_ids: String(issue.id), id: String(id), action };
      await org.user().submitForm(`/${repo.fullName}/issues/${what}`, fields);
      return next(what === "labels" ? "issue_label" : "issue_assign");
    }
    const [bot, label] = [org.user("bot").id, await repo.addLabel("countersign")];
    expect(await click("assignee", bot, "detach")).toMatchObject({ cause: "unassigned" });
    expect(await click("assignee", bot, "attach")).toMatchObject({ kind: "request" });
    expect(await click("labels", label, "detach")).toMatchObject({ cause: "unlabelled" });
    expect(await click("labels", label, "attach")).toMatchObject({ kind: "request" });
    expect(await click("labels", 0, "clear")).toMatchObject({ cause: "unlabelled" });
    expect(await sweep()).toEqual([]);

    await issue.edit({ title: "Other" });
    expect(await next("issues")).toMatchObject({ kind: "opening" });
    expect(await next("issues")).toMatchObject({ kind: "edit", text: { title: "Other" } });
    await issue.delete();
    expect(await next("issues")).toMatchObject({ cause: "closed" });
    expect(await tracker.read(asIssue(issue), null, signal)).toMatchObject({ open: false });
  });

  it("report what happens to the bot's pull request", async () => {
    const { repo, listen } = await trackerOnGitea();
    const branch = "countersign/1-task";
    await repo.push({ "a.txt": "a\n" }, branch, { from: "main" });
    const pull = await repo.openPull({ title: "Work", head: branch, by: "bot" });
    const next = await listen();
    const names = [`${repo.fullName}#${pull.number}`, `${repo.fullName}:${branch}`];
    await pull.review({ body: "No", comments: [{ path: "a.txt", line: 1, body: "Here" }] });
    expect(await next("pull_request_review_rejected")).toEqual({ kind: "pull", names });
    await pull.reply((await pull.threads())[0]!.id, "And this");
    expect(await next("pull_request_comment")).toEqual({ kind: "pull", names: names.slice(0, 1) });
    await pull.conversation.comment("/countersign stop");
    expect(await next("pull_request_comment")).toMatchObject({ kind: "comment", onPullRequest: true });
    await repo.reportCi(branch, { name: "ci" });
    expect(await next("status")).toEqual({ kind: "pull", names: names.slice(1) });
    await repo.reportCi("main", { name: "ci", result: "success" });
    expect(await next("status")).toEqual({ kind: "pull", names: [`${repo.fullName}:main`], mergeOnly: true });
    await pull.close();
    expect(await next("pull_request")).toEqual({ kind: "pull", names });
    const { number } = await repo.offerChange({ branch: "mine", files: { "b.txt": "2" }, title: "Mine" });
    const offered = { repo: repo.fullName, number };
    expect(await next("pull_request")).toEqual({
      kind: "pull",
      names: [`${repo.fullName}#${number}`],
      offered,
    });
  });

  it("are rejected if unsigned or malformed, and keep their key when replayed", async () => {
    const { tracker } = await trackerOnGitea();
    function send(body: string, headers: object = {}) {
      const signature = createHmac("sha256", SECRET).update(body).digest("hex");
      const all = { "x-gitea-event": "push", "x-gitea-signature": signature, ...headers };
      return tracker.receive!({ headers: all, body: Buffer.from(body) });
    }
    const push = JSON.stringify({
      ref: "refs/heads/main",
      after: "a1",
      repository: { id: 1, full_name: "a/b" },
    });
    for (const signature of [undefined, "", "zz", "0".repeat(64)])
      expect(await send(push, { "x-gitea-signature": signature })).toEqual({ kind: "bad-signature" });
    expect(await send("{")).toMatchObject({ kind: "malformed" });
    expect(await send(push, { "x-gitea-event": undefined })).toMatchObject({ kind: "malformed" });
    expect(await send("null")).toEqual({ kind: "of-no-interest", event: "push" });
    const first = await send(push, { "x-gitea-delivery": "one" });
    expect(first.kind).toBe("payload");
    expect(await send(push, { "x-gitea-delivery": "two" })).toEqual(first);
  });
});

describe("the sweep of Gitea", () => {
  it("finds each event once, and nothing from before its first run", async () => {
    const { org, repo, sweep } = await trackerOnGitea();
    await repo.openIssue({ title: "Old", assignees: ["bot"] });
    expect(await sweep()).toEqual([]);
    const issue = await repo.openIssue({ title: "New", body: `@${org.user("bot").login} do it` });
    await issue.label();
    await issue.label("bug");
    await issue.comment("More");
    expect(await sweep()).toMatchObject([
      { kind: "opening" },
      { trigger: "label" },
      { remark: { body: "More" } },
    ]);
    await issue.unlabel();
    await issue.close();
    expect(await sweep()).toMatchObject([{ cause: "unlabelled" }, { cause: "closed" }]);
    expect(await sweep()).toEqual([]);
  });

  it("takes an outsider's issue only if it is known not to have changed since the request", async () => {
    const { repo, sweep } = await trackerOnGitea();
    const open = (title: string) => repo.openIssue({ title, body: "Draft", by: "outsider" });
    const issues = [
      await open("Kept"),
      await open("Rewritten"),
      await open("Retitled"),
      await open("Attached"),
    ];
    await issues[0]!.edit({ body: "Good" }, "outsider");
    await sweep();
    await nextSecond();
    for (const issue of issues) await issue.assign();
    await issues[1]!.edit({ body: "Evil" }, "outsider");
    await issues[2]!.edit({ title: "Evil" }, "outsider");
    await issues[3]!.attach("evil.txt", "Evil");
    const ignored = { kind: "ignored", detail: expect.stringContaining("edited after the request") };
    expect(await sweep()).toMatchObject([{ text: { description: "Good" } }, ignored, ignored, ignored]);

    await repo.api("PATCH", "", { private: true });
    await issues[0]!.label();
    expect(await sweep()).toMatchObject([
      { kind: "ignored", detail: expect.stringContaining("does not show") },
    ]);
  });
});

describe("issues on Gitea", () => {
  it("give their attachments in a private repo, whether linked or not", async () => {
    const { org, repo, tracker } = await trackerOnGitea({ isPrivate: true });
    const opened = await repo.openIssue({ title: "Task" });
    const issue = asIssue(opened);
    const [linked, unlinked] = [await opened.attach("a.txt", "one"), await opened.attach("b c.txt", "two")];
    await opened.edit({ body: `See [a](${new URL(linked).pathname})` });
    const inComment = await opened.attach("d.txt", "three", { comment: await opened.comment("Log") });
    expect((await tracker.read(issue, null, signal)).task).toMatchObject({
      description: `See [a](${linked})\n\nAttached: [b-c.txt](${unlinked})`,
      remarks: [{ body: `Log\n\nAttached: [d.txt](${inComment})` }],
    });
    expect(String(await tracker.fetchFile(issue, inComment, 100, signal))).toBe("three");
    await expect(tracker.fetchFile(issue, linked, 2, signal)).rejects.toThrow("larger than");
    for (const url of [
      `${org.url}/api/v1/user`,
      `${linked}/../../api/v1/user`,
      linked.replace("http:", "ftp:"),
    ])
      expect(await tracker.fetchFile(issue, url, 100, signal)).toBeNull();
  });

  it("are filed, linked and written to once, even after the loss of Redis and a rename", async () => {
    const { repo, tracker, connect } = await trackerOnGitea();
    const blocker = await repo.openIssue({ title: "First" });
    const labels = ["priority/high", "countersign"];
    const draft = {
      key: "k",
      repo: repo.fullName,
      title: "Second",
      description: "Do",
      labels,
      blockedBy: [asIssue(blocker)],
    };
    const issue = await tracker.createIssue(draft, signal);
    expect(await connect().createIssue(draft, signal)).toEqual(issue);
    await tracker.write(issue, "merged", { kind: "work-merged" }, signal);
    expect(await tracker.read(issue, null, signal)).toMatchObject({
      open: true,
      task: { description: "Do" },
      blockers: [blocker.identifier],
      triage: { labels: ["priority/high"], urgency: "high" },
    });
    const references = tracker.references!;
    expect(references.findIn(`!7, #8 and ${blocker.url}`, issue)).toEqual(
      [7, 8, 1].map((number) => `${repo.fullName}#${number}`),
    );
    const audience = { issue, isRepoPrivate: async () => false };
    expect(await references.read(blocker.identifier, audience, signal)).toMatchObject({
      text: { title: "First" },
    });

    await repo.api("PATCH", "", { name: "renamed" });
    for (const one of [tracker, connect()])
      await one.write(asIssue(blocker), "w", { kind: "comment", body: "Hello" }, signal);
    expect(await blocker.comments()).toMatchObject([{ byBot: true }]);
  });

  it("have their comments searched from the newest page back", async () => {
    const { org, repo, context } = await trackerOnGitea();
    const issue = await repo.openIssue({ title: "Task" });
    for (const body of "abcde") await issue.comment(body);
    const last = await context.api.listLast(z.object({ body: z.string() }), 3, ({ repos }, { page }) =>
      repos.issueGetRepoComments(org.name, "api", { page, limit: 2 }),
    );
    expect(last.map(({ body }) => body)).toEqual(["c", "d", "e"]);
  });

  it("show an agent's text without references or images", async () => {
    const { org, repo } = await trackerOnGitea();
    await repo.openIssue({ title: "Target" });
    const text = `Reopens !1 and ${repo.fullName}!1, \\[\\[https\\://example.com/a.png]]`;
    async function render(Text: string) {
      const response = await fetch(`${org.url}/api/v1/markdown`, {
        method: "POST",
        headers: { authorization: `token ${org.admin.token}`, "content-type": "application/json" },
        body: JSON.stringify({ Text, Mode: "comment", Context: `/${repo.fullName}` }),
      });
      return response.text();
    }
    expect(await render(text)).toContain("<img");
    expect(await render(safeMarkdown(text))).toMatch(/^(?!.*<img).*<code>!1<\/code>/s);
  });
});

it("the sweep finds an assignment behind a page of references that the bot may not see", async () => {
  const { org, repo, sweep } = await trackerOnGitea();
  const issue = await repo.openIssue({ title: "An issue" });
  await sweep();
  const hidden = `/repos/admin/${org.name}`;
  await org.admin.api("POST", "/user/repos", { name: org.name, private: true });
  for (let count = 0; count < 50; count++)
    await org.admin.api("POST", `${hidden}/issues`, { title: "Elsewhere", body: issue.identifier });
  await issue.assign();
  expect(await sweep()).toMatchObject([{ kind: "request", trigger: "assignment" }]);
});
