import { describe, expect, it } from "vitest";
import type { LinearIssue } from "../../stand-ins/linear/index.js";
import { refOf, signal, useLinear } from "./harness.js";

const setUp = useLinear();
const draft = { title: "Totals ignore tax", body: "Add it." };
const text = { title: draft.title, description: draft.body };

describe("with an API key", () => {
  it("takes an assignment as a request, dated when it was made", async () => {
    const { linear, meanings } = await setUp();
    const issue = await linear.openIssue(draft);
    await issue.assign();
    expect(await meanings()).toEqual([
      {
        kind: "request",
        trigger: "assignment",
        issue: { ...refOf(issue), title: draft.title },
        by: { id: expect.any(String), name: "maintainer", mention: linear.mentionOf("maintainer") },
        at: Date.parse(linear.webhooks().at(-1)!.payload.createdAt),
        text,
      },
    ]);
  });

  it("takes an issue that is created assigned as a request", async () => {
    const { linear, meanings } = await setUp();
    await linear.openIssue({ ...draft, assigned: true });
    expect(await meanings()).toMatchObject([{ kind: "request", text }]);
  });

  it("passes on comments and edits", async () => {
    const { linear, meanings } = await setUp();
    const issue = await linear.openIssue(draft);
    await issue.mention("retry");
    await issue.edit({ body: "Add VAT." });
    const remark = { id: issue.comments()[0]!.id, author: "maintainer", body: "@acme-bot retry" };
    expect(await meanings()).toMatchObject([
      { kind: "comment", remark, addressed: false, botNames: ["acme-bot"] },
      expect.objectContaining({ kind: "edit", text: { description: "Add VAT." } }),
    ]);
  });

  it("tells its own comments from those of the key's owner, on any node", async () => {
    const { linear, write, payloads, newNode } = await setUp();
    const issue = await linear.openIssue(draft);
    await write(issue, "w1", { kind: "comment", body: "/countersign retry" });
    await write(issue, "w2", { kind: "work-started" });
    await linear.settled();
    await issue.comment("/countersign retry", "acme-bot");
    await issue.assign("acme-bot");
    const node = newNode();
    expect(
      await Promise.all((await payloads()).map(({ payload }) => node.interpret(payload, signal))),
    ).toMatchObject([
      { kind: "ignored", reason: "own_write", issue: "ENG-1" },
      { kind: "comment", by: { name: "acme-bot" } },
      { kind: "request", by: { name: "acme-bot" } },
    ]);
  });

  it.each([
    ["other-bot", "other_bot"],
    ["integration", "other_bot"],
    ["nobody", "unknown_sender"],
  ] as const)("ignores what %s does as %s", async (by, reason) => {
    const { linear, meanings } = await setUp();
    const issue = await linear.openIssue(draft);
    await issue.assign(by);
    await issue.mention("go", by);
    await issue.edit({ title: "Changed" }, by);
    expect(await meanings()).toMatchObject([{ reason }, { reason }, { reason }]);
  });

  it("ignores other people's assignments, and moves between open states", async () => {
    const { linear, meanings } = await setUp();
    const issue = await linear.openIssue(draft);
    await issue.assignTo("colleague");
    await issue.moveTo("In Progress");
    expect(await meanings()).toMatchObject([{ kind: "ignored", reason: "not_for_the_bot" }]);
  });

  it.each<[string, string, (issue: LinearIssue) => Promise<void>]>([
    ["unassigning", "unassigned", (issue) => issue.unassign("outsider")],
    ["reassigning", "unassigned", (issue) => issue.assignTo("colleague", "integration")],
    ["completing", "closed", (issue) => issue.moveTo("Done", "integration")],
    ["canceling", "closed", (issue) => issue.moveTo("Canceled", "nobody")],
    ["marking a duplicate", "closed", (issue) => issue.moveTo("Duplicate", "other-bot")],
    ["archiving", "closed", (issue) => issue.archive("nobody")],
    ["trashing", "closed", (issue) => issue.trash()],
    ["removing", "closed", (issue) => issue.remove()],
  ])("takes %s as a withdrawal (%s), whoever did it", async (_name, cause, action) => {
    const { linear, meanings } = await setUp();
    await action(await linear.openIssue({ ...draft, assigned: true }));
    const [request, withdrawal] = await meanings();
    expect(withdrawal).toMatchObject({ kind: "withdrawal", cause });
    expect(timeOf(withdrawal)).toBeGreaterThan(timeOf(request));
  });

  it.each([
    ["maintainer", true],
    ["outsider", false],
    ["former-member", false],
  ] as const)("authorises %s: %s", async (by, allowed) => {
    const { linear, tracker, meanings } = await setUp();
    await (await linear.openIssue(draft)).assign(by);
    const [request] = await meanings();
    if (request?.kind !== "request") throw new Error("Expected a request.");
    expect(await tracker.isAuthorised(request.issue, request.by, signal)).toBe(allowed);
    expect(await tracker.isAuthorised(request.issue, { ...request.by, id: "unknown" }, signal)).toBe(false);
    linear.fail({ on: "user" });
    await expect(tracker.isAuthorised(request.issue, request.by, signal)).rejects.toThrow("503");
  });
});

describe("as an agent app", () => {
  it.each([true, false])(
    "takes a delegation as a request with a session (at creation: %s)",
    async (assigned) => {
      const { linear, meanings } = await setUp({ auth: "oauth" });
      const issue = await linear.openIssue({ ...draft, assigned });
      await issue.assign();
      const request = { kind: "request", trigger: "assignment", by: { name: "maintainer" }, text };
      const [viaSession, ...others] = await meanings();
      const { id, createdAt } = issue.sessions()[0]!;
      expect(viaSession).toMatchObject({ ...request, session: id, at: createdAt });
      expect(others).toMatchObject([request]);
    },
  );

  it("reads a delegation the same when the session's webhook comes last", async () => {
    const { linear, meanings } = await setUp({ auth: "oauth", reverseWebhooks: true });
    const issue = await linear.openIssue({ ...draft, assigned: true });
    const session = issue.sessions()[0]!.id;
    expect(await meanings()).toMatchObject([{ kind: "request" }, { kind: "request", session }]);
  });

  it.each(["integration", "other-bot"] as const)(
    "does not credit the assignee when %s delegates",
    async (by) => {
      const { linear, meanings } = await setUp({ auth: "oauth" });
      const issue = await linear.openIssue(draft);
      await issue.assignTo("maintainer");
      await meanings();
      await issue.assign(by);
      expect(await meanings()).toMatchObject([{ reason: "other_bot" }, { reason: "other_bot" }]);
      expect(issue.sessions()).toMatchObject([{ status: "error" }]);
    },
  );

  it.each([false, true])(
    "gives both webhooks of a mention one remark and time (in a reply: %s)",
    async (reply) => {
      const { linear, meanings } = await setUp({ auth: "oauth" });
      const issue = await linear.openIssue(draft);
      await issue.comment("A thread", "outsider");
      await meanings();
      await issue.mention("have a look", "maintainer", reply ? issue.comments()[0]!.id : undefined);
      const [viaSession, ...others] = await meanings();
      const remark = { id: issue.comments()[1]!.id, author: "maintainer", body: "@acme-bot have a look" };
      expect(viaSession).toMatchObject({
        kind: "comment",
        remark,
        addressed: true,
        session: issue.sessions()[0]!.id,
      });
      expect(others).toMatchObject([{ kind: "comment", remark, addressed: false, at: timeOf(viaSession) }]);
    },
  );

  it("takes a prompt as an addressed comment, and the stop signal as a command", async () => {
    const { linear, meanings } = await setUp({ auth: "oauth" });
    const issue = await linear.openIssue({ ...draft, assigned: true });
    await meanings();
    await issue.prompt("Use euros");
    await issue.stopSession();
    const remark = { id: issue.comments()[0]!.id, body: "Use euros" };
    const inSession = { kind: "comment", addressed: true, session: issue.sessions()[0]!.id };
    expect(await meanings()).toMatchObject([
      { ...inSession, remark },
      { kind: "comment", remark },
      { ...inSession, remark: { body: "/countersign stop" } },
    ]);
  });

  it("withdraws when undelegated, but not when the assignee changes", async () => {
    const { linear, meanings } = await setUp({ auth: "oauth" });
    const issue = await linear.openIssue({ ...draft, assigned: true });
    await meanings();
    await issue.assignTo("maintainer");
    await issue.assignTo("acme-bot");
    await meanings();
    await issue.assignTo("colleague");
    await issue.unassign();
    expect(await meanings()).toMatchObject([
      { reason: "not_for_the_bot" },
      { kind: "withdrawal", cause: "unassigned" },
    ]);
  });

  it("ignores the comment that Linear makes of its own activity", async () => {
    const { linear, meanings, write } = await setUp({ auth: "oauth" });
    const issue = await linear.openIssue({ ...draft, assigned: true });
    await meanings();
    await write(issue, "r1", { kind: "refusal", body: "No.", session: issue.sessions()[0]!.id });
    expect(await meanings()).toMatchObject([{ kind: "ignored", reason: "own_write" }]);
  });

  it("leaves another app's session alone", async () => {
    const [ours, theirs] = [await setUp({ auth: "oauth" }), await setUp({ auth: "oauth" })];
    await theirs.linear.openIssue({ ...draft, assigned: true });
    const [session] = await theirs.payloads();
    expect(await ours.tracker.interpret(session!.payload, signal)).toMatchObject({
      reason: "not_for_the_bot",
    });
  });

  it("acknowledges a session and each prompt once, in one request each, and a stop not at all", async () => {
    const { linear, tracker, payloads, operations } = await setUp({ auth: "oauth" });
    const issue = await linear.openIssue({ ...draft, assigned: true });
    await issue.prompt("One");
    await issue.prompt("Two");
    await issue.stopSession();
    const all = await payloads();
    for (const { payload } of all) await tracker.acknowledge!(payload, signal);
    expect(operations()).toEqual(["token", ...Array.from({ length: 3 }, () => "agentActivityCreate")]);
    for (const { payload } of all) await tracker.acknowledge!(payload, signal);
    expect(issue.sessions()[0]!.activities.filter((activity) => activity.type === "thought")).toHaveLength(3);
  });

  it.each([true, false])(
    "keys each event apart, and a retry the same (stamped afresh: %s)",
    async (restamped) => {
      const { linear, payloads, operations } = await setUp({ auth: "oauth" });
      const issue = await linear.openIssue(draft);
      await issue.assign();
      await issue.unassign();
      await issue.assign();
      await issue.prompt("Again");
      await issue.prompt("Again");
      const first = await payloads();
      await linear.redeliverAll({ restamped });
      expect(await payloads()).toEqual(first);
      expect(new Set(first.map(({ key }) => key)).size).toBe(9);
      expect(operations()).toEqual([]);
    },
  );
});

function timeOf(meaning: object | undefined): number {
  return meaning && "at" in meaning ? Number(meaning.at) : NaN;
}
