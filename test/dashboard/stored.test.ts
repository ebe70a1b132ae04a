import type { Redis } from "ioredis";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import type { AuditFinished } from "../../src/dispatch/model/events.js";
import { nameIn } from "../../src/platforms/registry.js";
import { KEPT_AUDITS, KEPT_MESSAGES, loadAudits, loadMessages } from "../../src/store/dispatches/journal.js";
import { latestFailedWrites, nextWrite } from "../../src/store/dispatches/pending-writes.js";
import { needingPerson, searchDispatches } from "../../src/store/dispatches/search.js";
import { keys } from "../../src/store/keys.js";
import { forgetDeadNodes, listNodes, recordHeartbeat } from "../../src/store/nodes.js";
import {
  audited,
  baseBroken,
  commanded,
  delivered,
  expired,
  failed,
  held,
  ISSUE,
  LATER,
  overtaken,
  pushed,
  remarked,
  stepFinished,
  taskRead,
} from "../dispatch/builders.js";
import { startTestRedis, type TestRedis } from "../support/redis.js";
import { issueNumber, store } from "./seed.js";

let server: TestRedis;
let redis: Redis;
beforeAll(async () => {
  server = await startTestRedis();
  redis = server.client();
  await redis.config("SET", "appendfsync", "no");
});
beforeEach(() => redis.flushall());
afterAll(() => server.stop());

const command = (verb, id = verb) => commanded(verb, { via: "operator", id });
const numbersOf = ({ items }) => items.map(({ issue }) => Number(issue.id.slice(1)));
const search = async (text: string, more = {}) =>
  numbersOf(await searchDispatches(redis, { text, name: nameIn(text), limit: 50, ...more }));

test("search wants every word, in any case and as plain text, and puts the issue that is named first", async () => {
  await store(redis, issueNumber(1, "Totals include TAX"), [failed(true)]);
  await store(redis, issueNumber(12, "Größe is 100% wrong \ud83d"), []);
  await store(redis, issueNumber(13, "Tax on refunds"), []);
  expect(await search(" tax ")).toEqual([13, 1]);
  expect(await search("tax total")).toEqual([1]);
  expect(await search("tax", { state: "stuck" })).toEqual([1]);
  expect(await search("GRÖßE 0%")).toEqual([12]);
  expect(await search("t.x")).toEqual([]);
  expect(await search("acme/api#1")).toEqual([1, 13, 12]);
});

test("an issue is found first by its number, its short name or its URL", async () => {
  await store(redis, issueNumber(1, "Shop", { identifier: "acme/shop#1" }), []);
  await store(redis, issueNumber(2, "Workshop", { identifier: "acme/workshop#1" }), [], { at: LATER });
  await store(redis, issueNumber(3, "Tenth", { identifier: "acme/shop#10" }), []);
  await store(redis, issueNumber(4, "Linear", { identifier: "ENG-1" }), []);
  expect(await search("#1")).toEqual([2, 1, 3]);
  expect(await search("Shop#1")).toEqual([1, 3, 2]);
  expect(await search(" https://github.com/Acme/shop/issues/1#issuecomment-7 ")).toEqual([1]);
  expect(await search("https://linear.app/acme/issue/ENG-1/a-title")).toEqual([4]);
  expect(await search("https://github.com/acme/shop/issues/7")).toEqual([]);
});

test("search pages through more lines than one call scans", async () => {
  await store(redis, issueNumber(1, "Needle"), []);
  await redis.zadd(
    keys.search,
    ...Array.from({ length: 9000 }, (_, index) => [index + 2, `hay${index} done hay`]).flat(),
  );
  await redis.set(keys.order, 9001);
  await store(redis, issueNumber(2, "Needle"), []);
  const page = await searchDispatches(redis, { text: "needle", name: "needle", limit: 1 });
  const rest = await searchDispatches(redis, {
    text: "needle",
    name: "needle",
    limit: 2,
    cursor: page.next!,
  });
  expect([numbersOf(page), numbersOf(rest), rest.next]).toEqual([[2], [1], null]);
});

test("a question and unacknowledged stuck work need a person", async () => {
  await store(redis, issueNumber(1, "Asks"), [stepFinished("question")]);
  await store(redis, issueNumber(2, "Stuck"), [failed(true)]);
  await store(redis, issueNumber(3, "Acknowledged"), [failed(true), command("ack")]);
  await store(redis, issueNumber(4, "Paused"), [command("pause")]);
  await store(redis, issueNumber(5, "Answered"), [stepFinished("question"), command("reply")]);
  expect(numbersOf(await needingPerson(redis, 9))).toEqual([2, 1]);
  expect(await search("ed")).toEqual([5, 4, 3]);
});

test("a refused key and a broken base need a person, and a provider's outage does not", async () => {
  await store(redis, issueNumber(1, "Key"), [held("agent_credentials")]);
  await store(redis, issueNumber(2, "Base"), [baseBroken()]);
  await store(redis, issueNumber(3, "Outage"), [held("agent_unavailable")]);
  expect(numbersOf(await needingPerson(redis, 9))).toEqual([2, 1]);
});

test("the conversation and the audits are bounded, and go with the dispatch", async () => {
  const issue = issueNumber(1, "Long");
  const rounds = Array.from({ length: KEPT_AUDITS }, (_, round) => [
    stepFinished(),
    audited(true),
    delivered,
    command("retry", `r${round}`),
    taskRead(),
  ]);
  const remarks = Array.from({ length: KEPT_MESSAGES }, (_, index) => remarked(`aside${index}`));
  const { id } = await store(
    redis,
    issue,
    [...rounds.flat(), ...remarks, stepFinished(), audited(true), overtaken, failed(true)],
    { paceMs: 1 },
  );
  const audits = await loadAudits(redis, id);
  expect([audits.length, audits[0]?.round, audits.at(-1)?.round]).toEqual([KEPT_AUDITS, 2, KEPT_AUDITS + 1]);
  expect(await loadMessages(redis, id)).toHaveLength(KEPT_MESSAGES);

  await redis.rpush(
    keys.writes(id),
    JSON.stringify({ id: "w", issue: ISSUE, write: { kind: "work-started" } }),
  );
  await (await nextWrite(redis, id))!.setAside("Refused.");
  expect(await latestFailedWrites(redis, 9)).toMatchObject([{ dispatchId: id, error: "Refused." }]);

  await store(redis, issue, [expired]);
  expect(
    await redis.exists(keys.audits(id), keys.messages(id), keys.search, keys.needy, keys.withFailedWrites),
  ).toBe(0);
});

test("the audit of a person's push is kept after the worker's", async () => {
  const passed = audited(true) as AuditFinished;
  const report = { ...passed.report, passed: false, commit: "e".repeat(40) };
  const recheck = {
    type: "rechecked" as const,
    summary: "It failed.",
    report,
    diff: { files: [], moreFiles: 0 },
  };
  const { id } = await store(redis, issueNumber(1, "Pushed"), [
    stepFinished(),
    passed,
    delivered,
    pushed,
    recheck,
  ]);
  expect(await loadAudits(redis, id)).toMatchObject([
    { attempt: 1 },
    { attempt: null, report, diff: recheck.diff },
  ]);
});

test("a node that has been silent for an hour is forgotten", async () => {
  const node = { host: "h", pid: 1, role: "all", concurrency: 2, memoryBytes: 1, startedAt: 0 };
  await recordHeartbeat(redis, { ...node, id: "dead", seenAt: 0 });
  await recordHeartbeat(redis, { ...node, id: "silent", seenAt: 120_000 });
  await forgetDeadNodes(redis, 3_660_000);
  expect(await listNodes(redis)).toMatchObject([{ id: "silent" }]);
});
