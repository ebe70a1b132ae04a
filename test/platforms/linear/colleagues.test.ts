import { expect, it } from "vitest";
import { refOf, signal, useLinear } from "./harness.js";

const setUp = useLinear();
const title = "Totals ignore tax";

it("reacts once to a comment, and not at all to one that is gone", async () => {
  const { linear, write } = await setUp();
  const issue = await linear.openIssue({ title });
  await issue.comment("/countersign retry");
  const comment = issue.comments()[0]!.id;
  for (const id of [comment, comment, "gone"]) await write(issue, "w1", { kind: "reaction", comment: id });
  expect(issue.reactions()).toEqual([{ comment, emoji: "eyes" }]);
});

it.each([
  ["In Review", "Done"],
  ["Canceled", "Canceled"],
])("a merge takes %s to %s", async (from, to) => {
  const { linear, write } = await setUp();
  const issue = await linear.openIssue({ title });
  await issue.moveTo(from);
  await write(issue, "w1", { kind: "work-merged" });
  expect(issue.state()).toBe(to);
});

it.each([
  ["Done", "Todo"],
  ["Canceled", "Canceled"],
  ["In Review", "In Review"],
])("a revert takes %s to %s", async (from, to) => {
  const { linear, write } = await setUp();
  const issue = await linear.openIssue({ title });
  await issue.moveTo(from);
  await write(issue, "w1", { kind: "work-reverted" });
  expect(issue.state()).toBe(to);
});

it("reads the open blockers in the same request as the issue", async () => {
  const { linear, read, operations } = await setUp();
  const open = () => linear.openIssue({ title });
  const [issue, blocker, closed, related] = await Promise.all([open(), open(), open(), open()]);
  for (const other of [blocker, closed]) await issue.blockBy(other);
  issue.relate("related", related);
  await closed.close();
  expect((await read(issue)).blockers).toEqual([blocker.identifier]);
  expect(operations()).toEqual(["viewer", "issue"]);
  expect((await read(blocker)).blockers).toEqual([]);
});

it("listens only to the allowed members, whatever the others call themselves", async () => {
  const { linear, newNode, meanings } = await setUp();
  const tracker = newNode({ allow: ["ADA@acme.example", "@Kim", "outsider"] });
  const issue = await linear.openIssue({ title });
  linear.rename("ada", { displayName: "lovelace" });
  linear.rename("first", { name: "kim", displayName: "ada@acme.example" });
  linear.rename("second", { displayName: "\u212Aim" });
  const speakers = ["lovelace", "kim", "ada@acme.example", "\u212Aim", "maintainer", "outsider"];
  // Any other name stands for a member too.
  for (const name of speakers) await issue.comment(`By ${name}`, name as "maintainer");

  const allowed: boolean[] = [];
  for (const meaning of await meanings())
    if (meaning.kind === "comment")
      allowed.push(await tracker.isAuthorised(meaning.issue, meaning.by, signal));
  expect(allowed).toEqual([true, true, false, false, false, false]);
  const { task } = await tracker.read(refOf(issue), null, signal);
  expect(task.remarks.map(({ body }) => body)).toEqual(["By lovelace", "By kim"]);
});

it("takes an issue for the team's only if an allowed member opened it", async () => {
  const { linear, newNode } = await setUp();
  const tracker = newNode({ allow: ["maintainer", "outsider"] });
  const found: boolean[] = [];
  for (const by of ["maintainer", "ada", "outsider", "acme-bot"])
    found.push(await tracker.isByTeam(refOf(await linear.openIssue({ title, by })), signal));
  expect(found).toEqual([true, false, false, false]);
});

it("does not let a swept assignment vouch for a later edit by a member who is not allowed", async () => {
  const { linear, newNode } = await setUp();
  const tracker = newNode({ allow: ["maintainer"] });
  const found: unknown[] = [];
  const sweep = () => tracker.sweep(async (_key, payload) => void found.push(payload), signal);
  await sweep();
  const issue = await linear.openIssue({ title });
  await issue.assign();
  await issue.edit({ body: "Do something else." }, "acme-bot");
  await sweep();
  expect(await Promise.all(found.map((payload) => tracker.interpret(payload, signal)))).toMatchObject([
    { kind: "ignored", reason: "unknown_sender" },
  ]);
});
