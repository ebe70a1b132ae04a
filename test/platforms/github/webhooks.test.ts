import { createHmac } from "node:crypto";
import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { signal, useGitHub } from "./harness.js";

const require = createRequire(import.meta.url);
const setUp = useGitHub();
const text = { title: "Add tax", description: "Totals lack it." };
const maintainer = { id: expect.stringMatching(/^\d+$/), name: "maintainer", mention: "@maintainer" };

function signed(secret: string, body: string, headers = {}) {
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const usual = { "x-github-event": "issues", "x-github-delivery": "guid", "x-hub-signature-256": signature };
  return { headers: { ...usual, ...headers }, body: Buffer.from(body) };
}

describe("receiving", () => {
  test.each(["json", "form"] as const)("a %s body is reduced without the network", async (contentType) => {
    const { github, open, receiveLast, heard } = await setUp({ contentType });
    const { page, issue } = await open({ title: "100% + naïve & 🧾", body: "a=b&c" });
    await page.assign();

    const key = github.webhooks().at(-1)!.headers["x-github-delivery"];
    expect(await receiveLast()).toMatchObject({ kind: "payload", key });
    expect(github.requests()).toEqual([]);
    expect(await heard()).toEqual({
      kind: "request",
      trigger: "assignment",
      issue,
      at: expect.any(Number),
      by: maintainer,
      text: { title: "100% + naïve & 🧾", description: "a=b&c" },
    });
  });

  test("only the right signature over the exact body is accepted", async () => {
    const { tracker } = await setUp({ config: { webhookSecret: "test-secret" } });
    const signature = "sha256=179bf20a8b9040a32368814a68b0dc270823b5968498e0a73796c4202708ed8d";
    async function kindOf(body: string, header: string | undefined) {
      return (await tracker.receive(signed("unused", body, { "x-hub-signature-256": header }))).kind;
    }
    expect(await kindOf('{"a":1}', signature)).toBe("of-no-interest");
    expect(await kindOf('{"a": 1}', signature)).toBe("bad-signature");
    expect(await kindOf("", signature)).toBe("bad-signature");
    for (const header of [undefined, "", signature.slice(7), `${signature}0`]) {
      expect(await kindOf('{"a":1}', header)).toBe("bad-signature");
    }
  });

  test.each([
    ["{", {}, "neither JSON"],
    ["other=1", { "content-type": "application/x-www-form-urlencoded" }, "neither JSON"],
    ["{}", { "x-github-event": undefined }, "X-GitHub-Event"],
    ["{}", { "x-github-delivery": undefined }, "X-GitHub-Delivery"],
  ])("%s with %j is malformed", async (body, headers, problem) => {
    const { github, tracker } = await setUp();
    const receipt = await tracker.receive(signed(github.config.webhookSecret, body, headers));
    expect(receipt).toEqual({ kind: "malformed", problem: expect.stringContaining(problem) });
  });

  test("authentic JSON of any other shape is of no interest", async () => {
    const { github, tracker } = await setUp();
    for (const body of ["null", "[]", "7", '{"action":"assigned"}', '{"action":"assigned","issue":"x"}']) {
      const receipt = await tracker.receive(signed(github.config.webhookSecret, body));
      expect(receipt).toEqual({ kind: "of-no-interest", event: "issues" });
    }
  });

  test("a comment on a pull request says so, and carries no issue text", async () => {
    const { github, open, heard } = await setUp();
    await (await open()).page.comment("@acme-bot look");
    const { payload } = github.webhooks().at(-1)!;
    const pull = Object.assign({ pull_request: { url: `${github.url}/pulls/1` } }, payload.issue);
    await github.sendWebhook("issue_comment", { ...payload, issue: pull });
    expect(await heard()).toMatchObject({ kind: "comment", onPullRequest: true });
    expect(await heard()).not.toHaveProperty("text");
  });

  test("a payload carries the issue's text only where its event needs it", async () => {
    const { tracker, open, receiveLast } = await setUp();
    const { page, issue } = await open({ body: "x".repeat(60_000), assignees: ["acme-bot"] });
    const ourComment = () => tracker.write(issue, "w", { kind: "comment", body: "y".repeat(60_000) }, signal);
    for (const action of [() => page.unassign(), () => page.close(), ourComment]) {
      await action();
      const receipt = await receiveLast();
      expect(receipt.kind).toBe("payload");
      expect(JSON.stringify(receipt).length).toBeLessThan(500);
    }
  });

  test("every published example is accepted, and only those about issues, pull requests, checks and pushes are heard", async () => {
    const { github, tracker } = await setUp({ config: { assignee: "codertocat", label: "BUG" } });
    const events = require("@octokit/webhooks-examples");
    const outcomes = new Set<string>();
    let examplesSeen = 0;
    for (const { name, examples } of events) {
      for (const example of examples) {
        examplesSeen += 1;
        const delivery = signed(github.config.webhookSecret, JSON.stringify(example), {
          "x-github-event": name,
        });
        const receipt = await tracker.receive(delivery);
        if (receipt.kind === "of-no-interest") continue;
        const { kind } =
          receipt.kind === "payload" ? await tracker.interpret(receipt.payload, signal) : receipt;
        outcomes.add(`${name}.${example.action}: ${kind}`);
      }
    }
    expect(examplesSeen).toBe(329);
    expect([...outcomes].sort()).toEqual([
      "check_run.completed: pull",
      "issue_comment.created: comment",
      "issues.assigned: request",
      "issues.deleted: withdrawal",
      "issues.labeled: request",
      "issues.opened: opening",
      "issues.transferred: withdrawal",
      "issues.unassigned: withdrawal",
      "issues.unlabeled: withdrawal",
      "merge_group.checks_requested: pull",
      "pull_request.closed: pull",
      "pull_request.opened: pull",
      "pull_request.ready_for_review: pull",
      "pull_request.reopened: pull",
      "pull_request.synchronize: pull",
      "push.undefined: pull",
      "status.undefined: pull",
    ]);
  });
});

describe("interpreting", () => {
  test("openings, labels, comments and edits", async () => {
    const { open, heard } = await setUp();
    const { page, issue } = await open();
    const common = { issue, at: expect.any(Number), by: maintainer, text };
    expect(await heard()).toEqual({ kind: "opening", ...common, botNames: ["acme-bot"] });

    await page.label("CounterSign");
    expect(await heard()).toEqual({ kind: "request", trigger: "label", ...common });

    await page.comment("Use cents.");
    const remark = { id: page.comments()[0]!.id, author: "maintainer", body: "Use cents." };
    expect(await heard()).toEqual({
      kind: "comment",
      ...common,
      remark,
      botNames: ["acme-bot"],
      addressed: false,
    });

    await page.edit({ body: "" });
    expect(await heard()).toEqual({ kind: "edit", ...common, text: { description: "" } });
  });

  test("a comment is dated by its creation, and anything else by the issue's update", async () => {
    const { github, open, heard } = await setUp();
    await (await open()).page.comment("Hello");
    const { payload } = github.webhooks().at(-1)!;
    Object.assign(payload.issue!, { updated_at: "2030-01-02T00:00:00Z" });
    Object.assign(payload.comment!, { created_at: "2030-01-01T00:00:00Z" });
    await github.sendWebhook("issue_comment", payload);
    expect(await heard()).toMatchObject({ at: Date.UTC(2030, 0, 1) });
    await github.sendWebhook("issues", { ...payload, action: "closed" });
    expect(await heard()).toMatchObject({ at: Date.UTC(2030, 0, 2) });
  });

  test("reopening, and editing or deleting a comment, are not tracker events", async () => {
    const { open, heard } = await setUp();
    const { page } = await open();
    await page.close();
    await page.comment("Hello");
    const { id } = page.comments()[0]!;
    for (const action of [
      () => page.reopen(),
      () => page.editComment(id, "@acme-bot"),
      () => page.deleteComment(id),
    ]) {
      await action();
      expect(await heard()).toMatchObject({ kind: "of-no-interest" });
    }
  });

  test.each(["outsider", "other-bot"])("a withdrawal by %s counts", async (by) => {
    const { open, heard } = await setUp();
    const { page, issue } = await open({ assignees: ["acme-bot"], labels: ["countersign"] });
    for (const [action, cause] of [
      [() => page.unassign(by), "unassigned"],
      [() => page.unlabel("countersign", by), "unlabelled"],
      [() => page.close(by), "closed"],
      [() => page.transfer("acme/web", by), "closed"],
      [() => page.delete(by), "closed"],
    ] as const) {
      await action();
      expect(await heard()).toEqual({ kind: "withdrawal", issue, at: expect.any(Number), cause });
    }
  });

  test("other assignees and labels neither start nor stop anything", async () => {
    const { open, heard } = await setUp();
    const { page } = await open({ assignees: ["acme-bot"], labels: ["countersign"] });
    for (const action of [
      () => page.assign("maintainer", "maintainer"),
      () => page.unassign("maintainer", "maintainer"),
      () => page.label("bug"),
      () => page.unlabel("bug"),
    ]) {
      await action();
      expect(await heard()).toMatchObject({
        kind: "ignored",
        issue: "acme/api#1",
        reason: "not_for_the_bot",
      });
    }
  });

  test("bots and nameless senders start nothing", async () => {
    const { github, open, heard } = await setUp({ auth: "app" });
    const { page } = await open();
    await page.assign("other-bot");
    expect(await heard()).toMatchObject({ reason: "other_bot" });
    await page.comment("@acme-bot go", "other-bot");
    expect(await heard()).toMatchObject({ reason: "other_bot" });
    await page.label("countersign", "acme-app");
    expect(await heard()).toMatchObject({ reason: "own_write" });
    await github.sendWebhook("issues", { ...github.webhooks().at(-1)!.payload, sender: null });
    expect(await heard()).toMatchObject({ reason: "unknown_sender" });
  });

  test("with a person's own token, their actions count and our comments do not", async () => {
    const { tracker, open, heard } = await setUp({ tokenOwner: "maintainer" });
    const { page, issue } = await open();
    await page.assign("maintainer", "maintainer");
    expect(await heard()).toMatchObject({ kind: "request", by: maintainer });

    await tracker.write(issue, "w", { kind: "comment", body: "@maintainer it is stuck" }, signal);
    expect(await heard()).toMatchObject({ kind: "ignored", reason: "own_write" });

    const ours = page.comments()[0]!.body;
    for (const quoting of [`${ours}\n\nTry again.`, `Why?\n${ours.replaceAll(/^/gm, "> ")}`]) {
      await page.comment(quoting);
      expect(await heard()).toMatchObject({ kind: "comment", by: maintainer });
    }
  });

  test("an App answers to its slug, and to an assignee only if it has one", async () => {
    const assigned = await setUp({ auth: "app" });
    await assigned.open();
    expect(await assigned.heard()).toMatchObject({ botNames: ["acme-bot", "acme-app"] });
    expect(await assigned.tracker.describeSetup(signal)).toContain("assign an issue to acme-bot");

    const { tracker, open, heard } = await setUp({ auth: "app", config: { assignee: undefined } });
    const { page } = await open();
    expect(await heard()).toMatchObject({ botNames: ["acme-app"] });
    await page.assign();
    expect(await heard()).toMatchObject({ reason: "not_for_the_bot" });
    expect(await tracker.describeSetup(signal)).toContain("labels and mentions only");
  });

  test("our identity is looked up until that succeeds, and then no more", async () => {
    const { github, open, heard, count } = await setUp();
    await open();
    github.failNext({ on: "read-user" });
    await expect(heard()).rejects.toThrow("502");
    await Promise.all([heard(), heard()]);
    await heard();
    expect(count("read-user")).toBe(2);
  });
});
