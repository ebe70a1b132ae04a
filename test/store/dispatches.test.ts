import type { Redis } from "ioredis";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { SetupError } from "../../src/common/errors.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import { commit, type Commit } from "../../src/store/dispatches/commit.js";
import { entriesBefore } from "../../src/store/dispatches/outbox.js";
import { failedWrites, nextWrite } from "../../src/store/dispatches/pending-writes.js";
import * as stored from "../../src/store/dispatches/queries.js";
import { checkFormat } from "../../src/store/format.js";
import { listIgnored, recordIgnored } from "../../src/store/ignored.js";
import { addToInbox, batchedInboxWriter, readInbox, removeFromInbox } from "../../src/store/inbox.js";
import { keys } from "../../src/store/keys.js";
import { dispatchIn, ISSUE } from "../dispatch/builders.js";
import { startTestRedis, type TestRedis } from "../support/redis.js";

let server: TestRedis;
let redis: Redis;
beforeAll(async () => {
  server = await startTestRedis();
  redis = server.client();
});
beforeEach(() => redis.flushall());
afterAll(() => server.stop());

const working = dispatchIn("working");
const { id } = working;

async function changeTo(dispatch: Dispatch, eventId: string, text = eventId): Promise<Commit> {
  return {
    dispatchId: dispatch.id,
    eventId,
    basis: await stored.loadDispatch(redis, dispatch.id),
    dispatch,
    history: [
      { at: 1, event: eventId, state: dispatch.state, round: 1, attempt: 1, reason: null, note: text },
    ],
    writes: [{ id: eventId, issue: ISSUE, write: { kind: "comment", body: text } }],
    jobs: [{ queue: "agents", id: eventId, data: { text, none: [] } }],
    now: 1,
  };
}

async function save(dispatch: Dispatch, eventId: string, text?: string) {
  return commit(redis, await changeTo(dispatch, eventId, text));
}

async function everything() {
  const names = (await redis.keys("*")).toSorted();
  return Promise.all(names.map(async (name) => [name, await redis.dumpBuffer(name)]));
}

describe("commit", () => {
  it("stores the dispatch, its history, writes and jobs, with any text intact", async () => {
    const text = 'nul \0, half a pair \ud83d, 😀, "quotes" and \\';
    const dispatch = { ...working, detail: text };
    expect(await save(dispatch, "one", text)).toBe("committed");
    expect(await stored.loadDispatch(redis, id)).toEqual({ version: 1, dispatch });
    expect(await stored.loadHistory(redis, id)).toMatchObject([{ note: text }]);
    expect((await nextWrite(redis, id))?.pending.write).toEqual({ kind: "comment", body: text });
    expect(await entriesBefore(redis, 1)).toMatchObject([{ job: { data: { text, none: [] } } }]);
  });

  it("stores nothing of a decision on an old version, and takes that event once it is decided again", async () => {
    const loser = await changeTo(dispatchIn("cancelled"), "two");
    await save(working, "one");
    const before = await everything();
    expect(await commit(redis, loser)).toBe("conflict");
    expect(await everything()).toEqual(before);
    expect(await save(dispatchIn("cancelled"), "two")).toBe("committed");
  });

  it("stores nothing of a repeated event, on an old version or the newest", async () => {
    const first = await changeTo(working, "one");
    await commit(redis, first);
    const before = await everything();
    expect(await commit(redis, first)).toBe("repeated");
    expect(await save(dispatchIn("done"), "one")).toBe("repeated");
    expect(await everything()).toEqual(before);
  });

  it("lets one of several racing nodes through", async () => {
    const changes = await Promise.all(["a", "b", "c"].map((event) => changeTo(working, event)));
    const results = await Promise.all(changes.map((change) => commit(server.client(), change)));
    expect(results.toSorted()).toEqual(["committed", "conflict", "conflict"]);
  });

  it("can answer on an issue without making a dispatch", async () => {
    await commit(redis, { ...(await changeTo(working, "one")), dispatch: null });
    expect((await nextWrite(redis, id))?.pending.id).toBe("one");
    expect(await stored.listDispatches(redis, { limit: 10 })).toEqual({ items: [], next: null });
  });

  it("fences off the run of a cancelled dispatch", async () => {
    await save(working, "one");
    expect(await stored.isCurrentRun(redis, id, working.run!.id)).toBe(true);
    await save(dispatchIn("cancelled"), "two");
    expect(await stored.isCurrentRun(redis, id, working.run!.id)).toBe(false);
  });
});

describe("listing", () => {
  function put(number: number, state: Dispatch["state"]) {
    const issue = { ...ISSUE, identifier: `ENG-${number}` };
    return save({ ...dispatchIn(state), id: String(number), issue }, `${number}-${state}`);
  }
  async function list(query: Partial<stored.DispatchQuery>) {
    const { items, next } = await stored.listDispatches(redis, { limit: 2, ...query });
    return { ids: items.map((item) => Number(item.id)), cursor: next ?? undefined };
  }
  beforeEach(async () => {
    for (const number of [1, 2, 3, 4]) await put(number, "working");
  });

  it("pages newest first, with no repeat or gap while dispatches change and arrive", async () => {
    const { ids, cursor } = await list({});
    await put(1, "done");
    await put(3, "done");
    await put(5, "working");
    expect(ids).toEqual([4, 3]);
    expect(await list({ cursor })).toEqual({ ids: [2, 1], cursor: undefined });
  });

  it("finds a dispatch under its present state alone", async () => {
    await put(3, "stuck");
    const { ids, cursor } = await list({ state: "working" });
    expect(ids).toEqual([4, 2]);
    expect((await list({ state: "working", cursor })).ids).toEqual([1]);
    expect((await list({ state: "stuck" })).ids).toEqual([3]);
  });

  it("finds an issue in any entry case", async () => {
    expect((await list({ issue: " eng-2 " })).ids).toEqual([2]);
    expect((await list({ issue: "ENG-2", state: "done" })).ids).toEqual([]);
    expect((await list({ issue: "ENG-9" })).ids).toEqual([]);
  });
});

it("hands out writes in order, and two nodes that settle the same one lose no other", async () => {
  for (const event of ["one", "two", "three"]) await save(working, event);
  const first = (await nextWrite(redis, id))!;
  await Promise.all([first.finish(), first.finish()]);
  const second = (await nextWrite(redis, id))!;
  await Promise.all([second.setAside("locked"), second.setAside("locked")]);
  expect(await failedWrites(redis, id)).toMatchObject([{ id: "two", error: "locked" }]);
  expect((await nextWrite(redis, id))?.pending.id).toBe("three");
});

it("keeps an entry until it is removed, and knows its redelivery even then", async () => {
  const entry = { tracker: "github", key: "delivery", notice: { action: "assigned" } } as const;
  expect(await addToInbox(redis, entry)).toBe("stored");
  const waiting = await readInbox(redis);
  expect(waiting).toMatchObject([{ entry }]);
  expect(await readInbox(redis)).toEqual(waiting);
  await removeFromInbox(redis, [waiting[0]!.id]);
  expect(await addToInbox(redis, entry)).toBe("duplicate");
  // GitHub Enterprise Server can redeliver for seven days.
  expect(await redis.ttl(keys.received("github:delivery"))).toBeGreaterThan(7 * 24 * 3600);
  await addToInbox(redis, { ...entry, tracker: "linear" });
  expect(await readInbox(redis)).toMatchObject([{ entry: { tracker: "linear" } }]);
});

it("stores entries that come together in their order, and answers each for itself", async () => {
  const store = batchedInboxWriter(redis);
  const sent = ["a", "b", "a", ...Array.from({ length: 40 }, (_, index) => `${index}`), "b"];
  const answers = await Promise.all(sent.map((key) => store({ tracker: "github", key, notice: null })));
  expect(answers).toEqual(sent.map((key, index) => (sent.indexOf(key) < index ? "duplicate" : "stored")));
  expect((await readInbox(redis)).map(({ entry }) => entry.key)).toEqual([...new Set(sent)]);
});

it("lists ignored events newest first, and filters before it limits", async () => {
  for (const [at, issue] of ["ENG-1", "ENG-1", null, "ENG-2"].entries()) {
    await recordIgnored(redis, { at, issue, reason: "stale", detail: "" });
  }
  expect(await listIgnored(redis, { limit: 2 })).toMatchObject([{ at: 3 }, { at: 2 }]);
  expect(await listIgnored(redis, { issue: "eng-1", limit: 1 })).toMatchObject([{ at: 1 }]);
});

it("keeps an ignored event through any number of the bot's own writes", async () => {
  await recordIgnored(redis, { at: 1, issue: "ENG-9", reason: "not_authorised", detail: "" });
  const echo = { at: 2, issue: "ENG-9", reason: "own_write", detail: "" };
  await Promise.all(Array.from({ length: 5001 }, () => recordIgnored(redis, echo)));
  expect(await listIgnored(redis, { issue: "ENG-9", limit: 2 })).toMatchObject([{ at: 1 }]);
  expect(await listIgnored(redis, { issue: "ENG-9", echoes: true, limit: 2 })).toMatchObject([
    echo,
    { at: 1 },
  ]);
});

it("accepts its own format, and refuses a newer one without overwriting it", async () => {
  await checkFormat(redis);
  await checkFormat(redis);
  const newer = await redis.incr(keys.format);
  await expect(checkFormat(redis)).rejects.toThrow(SetupError);
  await expect(checkFormat(redis)).rejects.toThrow(new RegExp(`version ${newer},.*upgrade`));
});

describe("the index of names", () => {
  const delivered = dispatchIn("done");
  const issue = { ...ISSUE, id: "I_13", identifier: "acme/api#13" };
  const sameNumber = { ...working, id: "github-I_13", issue };
  const found = (name: string) =>
    Promise.all([stored.findDispatch, stored.findByPull].map(async (find) => (await find(redis, name))?.id));

  it.each([
    ["issue", [sameNumber, delivered]],
    ["pull request", [delivered, sameNumber]],
  ])("keeps an issue and a pull request of one number apart, with the %s first", async (_, dispatches) => {
    for (const dispatch of dispatches) await save(dispatch, dispatch.id);
    expect(await found("acme/api#13")).toEqual([sameNumber.id, delivered.id]);
    expect(await found("Acme/API!13")).toEqual([delivered.id, delivered.id]);
    expect(await found("acme/api#12")).toEqual([delivered.id, undefined]);
  });

  it("finds a pull request that version 0.1.0 indexed with a #", async () => {
    await save(delivered, "one");
    expect(await redis.hdel(keys.identifiers, "acme/api!13")).toBe(1);
    await redis.hset(keys.identifiers, "acme/api#13", delivered.id);
    for (const name of ["acme/api#13", "acme/api!13"])
      expect(await found(name)).toEqual([delivered.id, delivered.id]);
  });
});
