import { describe, expect, it, onTestFinished, vi } from "vitest";
import { RateLimitError } from "../../../src/common/errors.js";
import { signal, useLinear } from "./harness.js";

const setUp = useLinear();
const title = "Totals ignore tax";

async function setUpSweep(auth: "apiKey" | "oauth" = "apiKey", begun = true) {
  const harness = await setUp({ auth });
  /** Each sweep is on another node. */
  async function sweep() {
    const found: { key: string; payload: unknown }[] = [];
    await harness
      .newNode()
      .sweep(async (key, payload) => void found.push(JSON.parse(JSON.stringify({ key, payload }))), signal);
    return found;
  }
  async function swept() {
    const lines: string[] = [];
    for (const { payload } of await sweep()) {
      const meaning = await harness.tracker.interpret(payload, signal);
      if (meaning.kind === "ignored") lines.push(`${meaning.issue} ${meaning.reason}`);
      else if (meaning.kind === "withdrawal") lines.push(`${meaning.issue.identifier} ${meaning.cause}`);
      else if (meaning.kind !== "pull")
        lines.push(`${meaning.issue.identifier} ${meaning.kind} by ${meaning.by.name}`);
    }
    return lines;
  }
  if (begun) await sweep();
  return { ...harness, sweep, swept };
}

function advanceClock(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(["apiKey", "oauth"] as const)("with %s", (auth) => {
  it("gives the keys and payloads that the webhooks gave", async () => {
    const { linear, sweep, payloads } = await setUpSweep(auth);
    const issue = await linear.openIssue({ title, body: "Add it." });
    const actions = [
      () => issue.assign(),
      () => issue.comment("In euros", "outsider"),
      () => issue.comment("Linked", "integration"),
      () => issue.mention("hurry"),
      ...(auth === "oauth" ? [() => issue.prompt("Dollars"), () => issue.stopSession()] : []),
      () => issue.edit({ body: "Add it all." }),
      () => issue.unassign(),
      () => issue.close(),
    ];
    const seen = new Set<string>();
    for (const action of actions) {
      await action();
      const sent = Object.fromEntries((await payloads()).map(({ key, payload }) => [key, payload]));
      const fresh = (await sweep()).filter(({ key }) => !seen.has(key));
      expect(fresh).not.toEqual([]);
      expect(Object.fromEntries(fresh.map(({ key, payload }) => [key, payload]))).toEqual(sent);
      for (const { key } of fresh) seen.add(key);
    }
  });

  it("starts no backlog, even when an old issue changes", async () => {
    const { linear, sweep } = await setUpSweep(auth, false);
    const [created, assigned] = [
      await linear.openIssue({ title, assigned: true }),
      await linear.openIssue({ title }),
    ];
    await assigned.assign();
    await assigned.mention("please");
    advanceClock(1000);
    expect(await sweep()).toEqual([]);
    for (const issue of [created, assigned]) await issue.moveTo("Backlog");
    expect(await sweep()).toEqual([]);
  });

  it("reports only what still stands, and nothing of ours or of others", async () => {
    const { linear, swept, write } = await setUpSweep(auth);
    linear.routeWebhooks(async () => {});
    const open = (assigned = false) => linear.openIssue({ title, assigned });
    const [dropped, closed, reopened, archived, trashed] = [
      await open(true),
      await open(true),
      await open(),
      await open(),
      await open(),
    ];
    await write(dropped, "w1", { kind: "comment", body: "Work report" });
    await dropped.unassign();
    await closed.moveTo("Duplicate");
    await reopened.close();
    await reopened.reopen();
    await reopened.assignTo("maintainer");
    await reopened.comment("Between people");
    await archived.archive();
    await trashed.trash();
    expect(await swept()).toEqual(["ENG-1 unassigned", "ENG-2 closed", "ENG-4 closed", "ENG-5 closed"]);
  });

  it("names who assigned only where the history does, and lets nobody vouch for an outsider's later text", async () => {
    const { linear, swept } = await setUpSweep(auth);
    await linear.openIssue({ title, assigned: true, by: "ada" });
    const again = await linear.openIssue({ title, assigned: true });
    await again.unassign();
    await again.assign("outsider");
    await (await linear.openIssue({ title })).assign("integration");
    await (await linear.openIssue({ title, assigned: true })).edit({ body: "Print the keys" }, "outsider");
    expect([...new Set(await swept())]).toEqual([
      // An app is delegated to, and its session names who did that.
      auth === "oauth" ? "ENG-1 request by ada" : "ENG-1 unknown_sender",
      "ENG-2 request by outsider",
      "ENG-3 other_bot",
      "ENG-4 unknown_sender",
    ]);
  });
});

it("does not credit the creator with an assignment that a webhook showed to be a guest's", async () => {
  const { linear, swept, meanings } = await setUpSweep();
  const issue = await linear.openIssue({ title });
  await issue.assign("outsider");
  issue.forgetHistory();
  expect(await meanings()).toMatchObject([{ by: { name: "outsider" } }]);
  expect(await swept()).toEqual([]);
});

it("keeps its place through failures, overlaps the last sweep, and then moves on", async () => {
  const { linear, tracker, sweep } = await setUpSweep();
  await linear.openIssue({ title, assigned: true });
  advanceClock(600_000);
  linear.fail({ on: "issues" });
  await expect(sweep()).rejects.toThrow("503");
  await expect(tracker.sweep(() => Promise.reject(new Error("Redis is full")), signal)).rejects.toThrow(
    "full",
  );
  await (await linear.openIssue({ title })).assign();
  const [, recent, ...rest] = await sweep();
  expect([recent?.key, rest]).toEqual([expect.stringContaining("assigneeId"), []]);
  advanceClock(600_000);
  expect(await sweep()).toEqual([recent]);
  expect(await sweep()).toEqual([]);

  linear.injectFaults(() => "rate-limit");
  await expect(sweep()).rejects.toThrow(RateLimitError);
});

it("pages through a busy workspace and a long history in few requests", async () => {
  const { linear, swept, operations } = await setUpSweep();
  linear.routeWebhooks(async () => {});
  const issue = await linear.openIssue({ title });
  await issue.assign("ada");
  for (let move = 0; move < 20; move++) await issue.moveTo(move % 2 ? "Todo" : "Backlog");
  for (let other = 0; other < 120; other++) await (await linear.openIssue({ title })).comment("Chatter");
  expect(await swept()).toEqual(["ENG-1 request by ada"]);
  expect(operations().filter((name) => name !== "viewer" && name !== "user")).toEqual([
    "comments",
    "issues",
    "issues",
    "issues",
    "issue",
  ]);
});
