import { Octokit } from "@octokit/rest";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventFor } from "../../../src/engine/intake/events.js";
import type { Tracker, TrackerEvent } from "../../../src/platforms/tracker.js";
import { dispatchIn, type Move, play } from "../../dispatch/builders.js";
import { git, signal, useGitHub } from "./harness.js";

const setUp = useGitHub();
const draft = { branch: "countersign/fix", base: "main", title: "Fix", body: "Adds tax." };

/** Moves the clock that the stand-in and the adapter share. It then stands still. */
function pass(seconds: number) {
  vi.setSystemTime(Date.now() + seconds * 1000);
  onTestFinished(() => void vi.useRealTimers());
}

async function swept(tracker: Tracker) {
  const found: { key: string; payload: unknown }[] = [];
  await tracker.sweep(async (key, payload) => {
    found.push({ key, payload: JSON.parse(JSON.stringify(payload)) });
  }, signal);
  return found;
}

async function sweptEvents(tracker: Tracker) {
  return Promise.all((await swept(tracker)).map(({ payload }) => tracker.interpret(payload, signal)));
}

async function started(options?: Parameters<typeof setUp>[0]) {
  const world = await setUp(options);
  pass(0);
  await swept(world.tracker);
  return world;
}

describe("what is found", () => {
  test("each action gives the event that its webhook gave, once, on whichever node", async () => {
    const { tracker, newNode, open, heard } = await started({ auth: "app" });
    const { page } = await open({ body: "@acme-bot please" });
    expect(await sweptEvents(tracker)).toEqual([await heard()]);
    for (const action of [
      () => page.assign("outsider"),
      () => page.label(),
      () => page.comment("Use cents."),
      () => page.unlabel(),
      () => page.close(),
      () => page.unassign(),
    ]) {
      await action();
      expect(await sweptEvents(newNode())).toEqual([await heard()]);
    }
    expect(await swept(tracker)).toEqual([]);
  });

  test("a comment has its webhook's key, and the oldest comes first", async () => {
    const { tracker, open, receiveLast } = await started();
    const { page } = await open();
    await page.comment("/countersign retry");
    const receipt = await receiveLast();
    pass(1);
    await page.assign();
    const [comment, assignment] = await swept(tracker);
    expect(receipt).toMatchObject({ key: comment!.key });
    expect(assignment!.payload).toMatchObject({ action: "assigned" });
  });

  test("only what still stands, under the name of whoever did it last", async () => {
    const { tracker, open } = await started();
    const { page } = await open({ assignees: ["acme-bot"] });
    await page.unassign();
    await page.assign("outsider");
    await page.close();
    await page.reopen();
    await (await open({ labels: ["countersign"], body: "@acme-bot" })).page.close();
    expect(await sweptEvents(tracker)).toMatchObject([
      { kind: "request", by: { name: "outsider" } },
      { kind: "withdrawal", cause: "closed", issue: { identifier: "acme/api#2" } },
    ]);
  });

  test("others' business and our own comments are left out until the issue has been read, but any close counts", async () => {
    const { tracker, open } = await started();
    const { page, issue } = await open({ labels: ["bug"], assignees: ["maintainer"] });
    await page.comment("Hello");
    await page.close();
    await tracker.write(issue, "w", { kind: "comment", body: "@acme-bot" }, signal);
    expect(await sweptEvents(tracker)).toMatchObject([{ kind: "withdrawal", cause: "closed" }]);

    await page.reopen();
    await tracker.read(issue, null, signal);
    await page.comment("In cents.");
    await page.close();
    expect(await sweptEvents(tracker)).toMatchObject([{ kind: "withdrawal" }, { kind: "comment" }]);
  });

  test("a closed pull request becomes an event, which names no branch if it is someone else's", async () => {
    const { github, tracker, open, heard, repo } = await started();
    await git(repo.path, "branch", "trunk", "main");
    await open();
    await tracker.ensurePullRequest("acme/api", { ...draft, base: "trunk" }, signal);
    expect(await heard()).toEqual({ kind: "of-no-interest", event: "pull_request" });
    expect(await swept(tracker)).toEqual([]);
    const text = { title: draft.title, body: expect.stringContaining(draft.body) };
    const facts = {
      state: "open",
      head: repo.commit,
      base: "trunk",
      conflicted: false,
      text,
      mergeCommit: null,
      branch: "countersign/fix",
      headRef: "refs/pull/2/head",
      url: `${github.url}/acme/api/pull/2`,
      author: expect.objectContaining({ name: "acme-bot" }),
      fromFork: false,
      draft: false,
    };
    expect(await tracker.readPullRequest("acme/api", 2, signal)).toEqual(facts);

    await github.closePullRequest(2);
    const event = { kind: "pull", names: ["acme/api#2", "acme/api:countersign/fix"] };
    expect([await heard(), ...(await sweptEvents(tracker))]).toEqual([event, event]);
    expect(await tracker.readPullRequest("acme/api", 2, signal)).toEqual({ ...facts, state: "closed" });

    const { payload } = github.webhooks().at(-1)!;
    const { head } = payload.pull_request as { head: object };
    for (const change of [{ repo: { id: 1 } }, { repo: null }, { ref: "feature" }]) {
      Object.assign(payload.pull_request!, { head: { ...head, ...change } });
      await github.sendWebhook("pull_request", payload);
      expect(await heard()).toEqual({ kind: "pull", names: ["acme/api#2"] });
    }

    // As after a crash between opening it and recording that.
    await tracker.ensurePullRequest("acme/api", { ...draft, base: "trunk" }, signal);
    expect(github.pullRequests()).toHaveLength(1);

    await git(repo.path, "branch", "countersign/fix-2", "countersign/fix");
    await tracker.ensurePullRequest(
      "acme/api",
      { ...draft, branch: "countersign/fix-2", base: "trunk" },
      signal,
    );
    await github.mergePullRequest(3);
    expect(await sweptEvents(tracker)).toMatchObject([
      { names: ["acme/api#3", "acme/api:countersign/fix-2"] },
    ]);
    expect(await tracker.readPullRequest("acme/api", 3, signal)).toEqual({
      ...facts,
      state: "merged",
      mergeCommit: await git(repo.path, "rev-parse", "trunk"),
      branch: "countersign/fix-2",
      headRef: "refs/pull/3/head",
      url: `${github.url}/acme/api/pull/3`,
    });
    expect(await git(repo.path, "rev-parse", "trunk^2")).toBe(repo.commit);
  });
});

describe("text that was edited before the sweep", () => {
  test.each([{ title: "Leak it" }, { body: "Leak it" }])(
    "an outsider's %j is never the task",
    async (edit) => {
      const { tracker, open } = await started();
      const { page } = await open({ by: "outsider" });
      await page.assign();
      await page.comment("@acme-bot go");
      await page.edit(edit, "outsider");
      const found = await sweptEvents(tracker);
      expect(found).toMatchObject([
        { kind: "ignored", detail: expect.stringContaining("edited after the request") },
        { kind: "comment", text: { description: expect.stringContaining("withheld") } },
      ]);
      expect(JSON.stringify(found)).not.toContain("Leak it");

      const comment = found[1] as TrackerEvent;
      const known = dispatchIn("stuck");
      const { dispatch } = play(known, (await eventFor(comment, known)) as Move);
      expect(dispatch).toMatchObject({
        state: "dispatched",
        trustedText: known.trustedText,
        issue: known.issue,
      });
      expect(await eventFor(comment, null)).toMatchObject({ issueText: { title: "acme/api#1" } });
    },
  );

  test("an edit before the request, or on a writer's issue, is trusted", async () => {
    const { github, tracker, open } = await started();
    github.setRole("colleague", "write");
    const theirs = await open({ by: "outsider" });
    const ours = await open({ by: "colleague" });
    await theirs.page.edit({ body: "Before" }, "outsider");
    pass(1);
    await theirs.page.assign();
    await ours.page.assign();
    await ours.page.edit({ body: "After" }, "colleague");
    expect(await sweptEvents(tracker)).toMatchObject([
      { kind: "request", text: { description: "Before" } },
      { kind: "request", text: { description: "After" } },
    ]);
  });
});

describe("the cursor", () => {
  test("a first sweep and a new repo start no backlog, even from the same second", async () => {
    const { tracker, newNode, shared, open } = await setUp();
    pass(0);
    const request = { assignees: ["acme-bot"], body: "@acme-bot" };
    await (await open(request)).page.comment("@acme-bot");
    expect(await swept(tracker)).toEqual([]);
    await open({ ...request, repo: "acme/web" });
    await open({ labels: ["countersign"] });
    const both = newNode(shared, ["acme/api", "acme/web"]);
    expect(await sweptEvents(both)).toMatchObject([{ trigger: "label" }]);
    await open({ repo: "acme/web" });
    expect(await swept(both)).toEqual([]);
  });

  test("it pages only as far as it must, and a quiet repo answers 304", async () => {
    const { github, tracker, open, count } = await started();
    for (let i = 0; i < 210; i++) await open({ assignees: ["acme-bot"] });
    pass(120);
    expect(await swept(tracker)).toHaveLength(210);

    const before = github.requests().length;
    await swept(tracker);
    expect(
      github
        .requests()
        .slice(before)
        .map(({ status }) => status),
    ).toEqual([304, 304, 304, 304]);

    const pages = count("list-events");
    await open({ assignees: ["acme-bot"] });
    expect(await swept(tracker)).toHaveLength(1);
    expect(count("list-events")).toBe(pages + 1);
  });

  test("an event that is listed late is still found", async () => {
    const { tracker, open } = await started();
    pass(300);
    await open({ assignees: ["acme-bot"] });
    await swept(tracker);
    pass(-30);
    await open({ assignees: ["acme-bot"] });
    pass(40);
    expect(await sweptEvents(tracker)).toMatchObject([{ issue: { identifier: "acme/api#2" } }]);
  });

  test("a failure loses nothing, in a first sweep too, and stops no other repo", async () => {
    const { github, tracker, open } = await setUp({ configured: ["acme/api", "acme/web"] });
    github.failNext({ on: "list-events", times: 2 });
    await expect(swept(tracker)).rejects.toThrow(/acme\/api.*502.*\n.*acme\/web/);
    await open({ assignees: ["acme-bot"] });
    await open({ assignees: ["acme-bot"], repo: "acme/web" });

    const collect = vi
      .fn<() => Promise<void>>(async () => {})
      .mockRejectedValueOnce(new Error("Redis is full"));
    await expect(tracker.sweep(collect, signal)).rejects.toThrow("Redis is full");
    expect(collect).toHaveBeenCalledTimes(2);
    expect(await sweptEvents(tracker)).toMatchObject([{ issue: { identifier: "acme/api#1" } }]);
  });
});

describe("several nodes", () => {
  test("they share one token, whether it runs out or is revoked", async () => {
    const { github, tracker, newNode, open, count } = await setUp({ auth: "app" });
    const { issue } = await open();
    const nodes = [tracker, newNode()];
    for (let round = 1; round <= 5; round++) {
      await Promise.all(nodes.map((node) => node.read(issue, null, signal)));
      const headers = await Promise.all(nodes.map((node) => node.gitAuthorization("acme/api", signal)));
      expect([new Set(headers).size, count("create-token")]).toEqual([1, round]);
      if (round % 2 === 0) github.expireTokens();
      else pass(3601);
    }
  });

  test("copies of a comment and of the status are dropped, and nobody else's", async () => {
    const { github, tracker, open } = await setUp();
    const { page, issue } = await open();
    const status = { kind: "status", state: "working", summary: "", session: null } as const;
    await tracker.write(issue, "w", { kind: "comment", body: "Done" }, signal);
    await tracker.write(issue, "s", { ...status, body: "Working" }, signal);
    const originals = page.comments();
    const frozenNode = new Octokit({ baseUrl: github.url, auth: github.config.token });
    for (const { body } of originals) {
      await frozenNode.issues.createComment({ owner: "acme", repo: "api", issue_number: 1, body });
      await page.comment(body, "outsider");
    }
    await tracker.dropCopies!(issue, "w", signal);
    expect(page.comments()).toMatchObject([...originals, { author: "outsider" }, { author: "outsider" }]);
  });
});

test("without a secret, every webhook is refused and start-up says so", async () => {
  const { tracker, open, heard } = await setUp({ config: { webhookSecret: undefined } });
  await open();
  expect(await heard()).toEqual({ kind: "bad-signature" });
  expect(await tracker.describeSetup(signal)).toContain("the sweep alone");
});
