import { expect, onTestFinished, test } from "vitest";
import { decide } from "../../src/dispatch/decide.js";
import type { Decision } from "../../src/dispatch/decision.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import type { Event } from "../../src/dispatch/model/events.js";
import type { Landing } from "../../src/dispatch/model/landing.js";
import { withMergeWatch } from "../../src/dispatch/rules/merge-watch.js";
import { memoOf } from "../../src/engine/recovery/memos.js";
import { commit } from "../../src/store/dispatches/commit.js";
import { idsWithRecentMerges, suspensionOf } from "../../src/store/merge-right.js";
import { startTestRedis } from "../support/redis.js";
import * as make from "./builders.js";

const COMMIT = "a".repeat(40);
const reverted: Event = { type: "merge-reverted", commit: COMMIT, revert: "d".repeat(40) };
const red: Event = { type: "merge-failed-ci", commit: COMMIT, checks: ["lint"] };
const merged = make.inspected({ state: "merged" }) as Event;
const DAY = 86_400_000;

function land(changes: Partial<Landing> = {}, before = make.dispatchIn("done", merged)) {
  const landing: Landing = {
    pullRequest: "https://github.com/acme/api/pull/13",
    baseBranch: "main",
    commit: COMMIT,
    at: make.WORLD.now,
    grade: "proven",
    ground: "proven",
    ...changes,
  };
  return withMergeWatch(before, merged, { dispatch: { ...before, landing }, effects: [] }, make.WORLD);
}

const said = ({ effects }: Decision) =>
  effects.map((effect) => ("comment" in effect && effect.kind === "post" ? effect.comment : effect.kind));
const whyOf = (dispatch: Dispatch | null) => dispatch?.watched?.[0]?.suspension?.why;

test("a revert suspends, reopens and pings once, and starts no work", () => {
  const decision = make.play(land().dispatch, reverted);
  expect(said(decision)).toEqual(["advance-issue", "merge-reverted", "alert", "show-status"]);
  expect(decision.dispatch).toMatchObject({
    state: "done",
    run: null,
    tally: { byGrade: { "reverted:proven": 1 } },
  });
  for (const again of [reverted, red]) expect(make.play(decision.dispatch, again).effects).toEqual([]);
});

test("red CI and an unchecked tree suspend without reopening, and a revert after either sends no second ping", () => {
  for (const decision of [make.play(land().dispatch, red), land({ unchecked: true })]) {
    expect(said(decision)).toEqual(["merging-suspended", "alert", "show-status"]);
    expect(said(make.play(decision.dispatch, reverted))).toEqual([
      "advance-issue",
      "merge-reverted",
      "show-status",
    ]);
  }
});

test("a revert of a person's merge is only counted", () => {
  const { dispatch, effects } = make.play(land({ ground: null, grade: "judged" }).dispatch, red, reverted);
  expect([effects, whyOf(dispatch), dispatch!.tally.byGrade]).toEqual([
    [],
    undefined,
    { "reverted:judged": 1 },
  ]);
});

test("a suspension outlives retention, a later round, later merges, and a loss or restore of Redis", () => {
  const backup = land().dispatch!;
  const suspended = decide(backup, reverted, { ...make.WORLD, now: make.LATER }).dispatch!;
  const retried = make.play(suspended, make.expired, make.commanded("retry"), make.started, make.taskRead());
  expect(retried.dispatch!.target!.branch).toMatch(/-2$/);
  const later = ["1", "2", "3", "4", "5"].reduce(
    (before, digit) => land({ commit: digit.repeat(40) }, before).dispatch!,
    retried.dispatch!,
  );
  const recovered: Event = {
    type: "recovered",
    issue: make.ISSUE,
    issueState: { open: true, assigned: true, labelled: false },
    memo: memoOf(suspended)!,
    task: null,
    thread: [],
    lastQuestion: null,
  };
  const rebuilt = [null, backup].map((known) => decide(known, recovered, make.WORLD).dispatch);
  for (const dispatch of [later, ...rebuilt]) expect(whyOf(dispatch)).toContain("was reverted");
});

test("`merge` on the issue ends the suspension unless it was written earlier, and the same red CI does not renew it", () => {
  const suspended = make.play(land().dispatch, red).dispatch;
  expect(make.play(suspended, make.commanded("merge", { offHost: true })).dispatch?.watched).toEqual(
    suspended.watched,
  );
  const early = make.play(suspended, make.commanded("merge", { at: make.START }));
  expect(whyOf(early.dispatch)).toContain("lint");

  for (const via of ["comment", "operator"] as const) {
    const decision = make.play(suspended, make.commanded("merge", { via }));
    expect(decision.ignored).toBeUndefined();
    expect(said(decision).slice(-3)).toEqual(["restore-merging", "merging-restored", "show-status"]);
    expect(whyOf(make.play(decision.dispatch, red).dispatch)).toBeUndefined();
  }
});

test("a pull request counts as changed once, under the grade that its reviewer saw", () => {
  const rework = [make.started, make.taskRead(), make.started, make.stepFinished(), make.started];
  const redelivered = [...rework, make.audited(true), make.started, make.delivered];
  const done = make.dispatchIn("done");
  const proven = { ...done, tally: { ...done.tally, deliveredGrade: "proven" as const } };
  const counts = (...moves: make.Move[]) => make.play(proven, ...moves).dispatch!.tally.byGrade;
  expect(counts(make.feedback("review"), ...redelivered, make.pushed)).toEqual({ "changed:proven": 1 });
  expect(counts(make.feedback("conflict"), ...redelivered, make.pushed)).toEqual({ "changed:judged": 1 });
  expect(counts(make.feedback("conflict"), ...redelivered)).toEqual({});
});

test("the repo's suspension and recent merges follow each commit", async () => {
  const server = await startTestRedis();
  onTestFinished(() => server.stop());
  const redis = server.client();
  const suspended = make.play(land().dispatch, red).dispatch!;
  const change = { dispatchId: suspended.id, history: [], writes: [], jobs: [], now: 1 };
  await commit(redis, {
    ...change,
    eventId: "1",
    basis: { version: 0, dispatch: null },
    dispatch: suspended,
  });
  expect(await suspensionOf(redis, "Acme/API")).toMatchObject({
    issue: "acme/api#12",
    why: whyOf(suspended),
  });
  expect(await suspensionOf(redis, "acme/web")).toBeNull();

  const { dispatch } = make.play(suspended, make.commanded("merge"));
  await commit(redis, { ...change, eventId: "2", basis: { version: 1, dispatch: suspended }, dispatch });
  expect(await suspensionOf(redis, "acme/api")).toBeNull();
  expect(await idsWithRecentMerges(redis, "acme/api", make.START + 29 * DAY)).toEqual([suspended.id]);
  expect(await idsWithRecentMerges(redis, "acme/api", make.START + 31 * DAY)).toEqual([]);
});
