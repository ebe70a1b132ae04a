import assert from "node:assert/strict";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decide } from "../../src/dispatch/decide.js";
import type { Decision } from "../../src/dispatch/decision.js";
import type { AuditReport } from "../../src/dispatch/model/audit-report.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import type { Event } from "../../src/dispatch/model/events.js";
import {
  type MergeConditions,
  type MergeRunResult,
  mergeStateSchema,
} from "../../src/dispatch/model/merge.js";
import { mergeComment } from "../../src/messages/comments/merge.js";
import { Room } from "../../src/messages/layout.js";
import { PROVEN } from "../support/graded.js";
import * as make from "./builders.js";
import type { Turn } from "./histories.js";

const CONTEXT = { ...make.WORLD, mergesAutomatically: true, maxFollowUps: 20 };
const PASSED = "c".repeat(40);
const FREE = { byTeam: true, suspended: false, changesDependencies: false, pushedTo: false };
const CLEAR: MergeConditions = {
  setting: "proven",
  delayMs: 3000,
  head: PASSED,
  approved: [],
  requestsForChanges: [],
  draft: false,
  checks: { failing: [], pending: [] },
  unmetRules: [],
  mustCatchUp: false,
  hostQueue: null,
  phase: "waiting",
  issue: "stands",
  baseTip: null,
  unreviewed: FREE,
};
const justified = (kind: string) => make.finding({ kind, needsPerson: false, approval: null });

/** The words on the pull request, and what causes them. */
const HOLDS: [string, Partial<AuditReport>, Partial<MergeConditions>][] = [
  ["`judged`", { exam: undefined }, {}],
  ["protected path", { findings: [justified("protected_path")] }, {}],
  ["dependency", { findings: [justified("dependency_change")] }, {}],
  ["dependency", {}, { unreviewed: { ...FREE, changesDependencies: true } }],
  ["400 lines", { size: { files: 1, added: 400, removed: 1 } }, {}],
  ["20 files", { size: { files: 21, added: 21, removed: 0 } }, {}],
  ["20 files", { size: undefined }, {}],
  ["author", {}, { unreviewed: { ...FREE, byTeam: false } }],
  ["has pushed", {}, { unreviewed: { ...FREE, pushedTo: true } }],
  ["suspended", {}, { unreviewed: { ...FREE, suspended: true } }],
  ["needs an approval", {}, { setting: "approved", unreviewed: null, approved: ["older"] }],
];
const BLOCKS: [string, Partial<MergeConditions>][] = [
  ["requested by ada", { requestsForChanges: ["ada"] }],
  ["draft", { draft: true }],
  ["CI fails: lint", { checks: { failing: ["lint"], pending: [] } }],
  ["not finished: lint", { checks: { failing: [], pending: ["lint"] } }],
  ["Two approvals", { unmetRules: ["Two approvals are needed."] }],
  ["closed", { issue: "withdrawn" }],
  ["task has changed", { issue: "changed" }],
  ["not at the commit", { head: "older" }],
];

function deliveredWith(report: Partial<AuditReport> = {}): Dispatch {
  return make.dispatchIn(
    "auditing",
    make.audited(true, { ...PROVEN, ...report }),
    make.started,
    make.delivered,
  );
}
const seen = (changes: Partial<MergeConditions> = {}, more = {}) =>
  make.inspected({ head: PASSED, conditions: { ...CLEAR, ...changes }, ...more });
const ran = (result: MergeRunResult): make.Move => ({ type: "merge-ran", result });
const mergeAfter = (from: Dispatch, ...moves: make.Move[]) => make.play(from, ...moves).dispatch!.merge!;
const queued = () => make.play(deliveredWith(), make.commanded("merge"), seen(), make.started).dispatch!;

describe("what holds a merge", () => {
  it.each(HOLDS)("an unreviewed one, but not an approved one: %s", (words, report, conditions) => {
    const held = mergeAfter(deliveredWith(report), seen(conditions));
    expect(held.phase).toBe("waiting");
    expect(held.reasons[0]).toContain(words);
    expect(mergeAfter(deliveredWith(report), seen({ ...conditions, approved: [PASSED] })).phase).toBe(
      "queued",
    );
  });

  it.each(BLOCKS)("even a commanded one: %s", (words, conditions) => {
    expect(mergeAfter(queued(), seen(conditions))).toMatchObject({
      phase: "waiting",
      reasons: [expect.stringContaining(words)],
    });
  });

  it("an included comment, a new base, and `never`", () => {
    const replies = [{ id: "1", author: "eve", body: "Do it.", includedBy: "ada", aside: true }];
    expect(mergeAfter({ ...deliveredWith(), replies }, seen()).reasons[0]).toContain("outsider's comment");
    expect(mergeAfter(queued(), seen({}, { baseBranch: "next" }), seen()).reasons[0]).toContain(
      "base was changed",
    );
    const approved = { approved: [PASSED] };
    expect(mergeAfter(deliveredWith(), seen(approved), seen({ ...approved, setting: "never" })).phase).toBe(
      "waiting",
    );
  });

  it("refuses `merge` with no pass, no host or unpassed work, or from before the push", () => {
    const why = (dispatch: Dispatch, at = make.LATER) =>
      make.play(dispatch, make.commanded("merge", { at })).ignored?.detail;
    expect(why(make.dispatchIn("working"))).toContain("No work has passed");
    expect(why({ ...deliveredWith(), audit: null })).toContain("No pass is on record");
    expect(why(make.dispatchIn("delivering", { type: "delivered", pullRequest: null }))).toContain(
      "no code host",
    );
    expect(why(make.dispatchIn("publishing", make.published))).toContain("has not passed");
    expect(why(make.dispatchIn("rechecking"))).toContain("being audited");
    expect(why(deliveredWith(), make.START)).toContain("before the latest push");
  });

  it("a red base, until it moves", () => {
    const red = make.play(queued(), ran({ kind: "base-red", commit: "red", why: "It fails" })).dispatch!;
    expect(mergeAfter(red, seen({ baseTip: "red" })).reasons[0]).toContain("waits for the base to move");
    expect(mergeAfter(red, seen({ baseTip: "fixed" })).phase).toBe("queued");
  });

  it("a refusal, which pings once", () => {
    const { dispatch, effects } = make.play(queued(), ran({ kind: "refused", reason: "No." }));
    expect(effects.map(({ kind }) => kind)).toEqual(["alert", "show-merge"]);
    expect(make.play(dispatch, seen())).toEqual({ dispatch, effects: [] });
  });

  it("an issue that closes after the call is not said to prevent the merge until the call has settled", () => {
    const comment = ({ effects }: Decision) =>
      effects.flatMap((one) => (one.kind === "show-merge" ? mergeComment(one, new Room(65_000)) : [])).at(-1);
    const closed = make.play(queued(), ran({ kind: "checked", tree: "tree" }), seen({ issue: "withdrawn" }));
    expect(comment(closed)).toContain("Finding out whether the code host has merged this.");
    expect(comment(closed)).not.toContain("is not being merged");

    const stillOpen = seen({ issue: "withdrawn" }, { leftHostQueue: true }) as Event;
    const now = closed.dispatch!.merge!.call!.leftAt! + 60_000;
    expect(comment(decide(closed.dispatch, stillOpen, { ...CONTEXT, now }))).toContain("is not being merged");
  });

  it("`audit` while it runs, and afterwards only if the grade has fallen or the pass is gone", () => {
    const delivered = make.play(deliveredWith(), seen()).dispatch!;
    const auditing = make.play(delivered, make.commanded("audit"), make.started, seen()).dispatch!;
    expect(auditing.merge?.reasons).toEqual(["Its latest commit is being audited."]);
    const afterwards = (changes: Partial<AuditReport>) =>
      mergeAfter(auditing, { ...make.rechecked, report: { ...delivered.audit!, ...changes } }, seen());
    expect(afterwards({}).phase).toBe("delayed");
    expect(afterwards({ exam: undefined }).reasons[0]).toContain("`judged`");
    expect(afterwards({ passed: false }).reasons[0]).toContain("has not passed");
    expect(mergeAfter(auditing, make.failed(true), seen()).phase).toBe("delayed");
  });

  describe("in the host's own queue", () => {
    const hostQueue = { entered: true, group: { commit: "group", base: "base" } };
    const inQueue = (changes = {}) => seen({ phase: "handed-over", hostQueue, ...changes });
    const handedOver = () =>
      make.play(queued(), ran({ kind: "checked", tree: null }), make.started, ran({ kind: "handed-over" }))
        .dispatch!;

    it("no group is checked while the pull request is being taken out", () => {
      expect(make.play(handedOver(), inQueue()).dispatch?.run?.stage).toBe("merge");
      expect(make.play(handedOver(), inQueue({ requestsForChanges: ["ada"] })).dispatch?.run).toBeNull();
      expect(make.play(handedOver(), make.commanded("stop"), inQueue()).dispatch?.run).toBeNull();
    });

    it("a break reaches the worker even if the removal that it causes is seen first", () => {
      const removed = inQueue({ hostQueue: { entered: false, group: null } });
      const broken = ran({ kind: "broken", id: "id", summary: "It fails.", evidence: "The output." });
      expect(make.play(handedOver(), inQueue(), make.started, removed, broken).dispatch?.run?.stage).toBe(
        "read",
      );
      expect(mergeAfter(handedOver(), removed).failure).toContain("was removed");
    });
  });

  it("a stop that overtakes an earlier `merge` still prevents it", () => {
    const done = deliveredWith();
    const said = (verb, at) => make.commanded(verb, { id: verb, at: done.endedAt! + at });
    const stopped = decide(done, said("stop", 9000), make.WORLD).dispatch;
    expect(decide(stopped, said("merge", 5000), make.WORLD).ignored?.reason).toBe("stale");
    expect(decide(stopped, said("merge", 12_000), make.WORLD).ignored).toBeUndefined();
  });

  it("a stop that comes after the call says that it may be too late", () => {
    const stopped = make.play(queued(), ran({ kind: "checked", tree: "tree" }), make.commanded("stop"));
    expect(stopped.effects).toContainEqual(
      expect.objectContaining({ text: expect.stringContaining("too late") }),
    );
    const merged = { head: PASSED, commit: "landed", tree: "other" };
    const { dispatch } = make.play(stopped.dispatch, make.inspected({ state: "merged", merged }));
    expect(dispatch?.landing).toMatchObject({ ground: "command", grade: "proven", unchecked: true });
  });
});

const pick = <T>(items: T[], n: number): T => items[n % items.length]!;
const tipOf = (dispatch: Dispatch) => dispatch.delivery?.heads.at(-1) ?? PASSED;

function conditionsFor(dispatch: Dispatch, n: number): MergeConditions {
  const [head, phase] = [tipOf(dispatch), dispatch.merge?.phase ?? "waiting"];
  const usual = [
    {},
    {},
    {},
    { approved: [head] },
    { approved: [PASSED] },
    { setting: "never" as const, unreviewed: null },
  ];
  const odd = [...HOLDS.map(([, , changes]) => changes), ...BLOCKS.map(([, changes]) => changes)];
  return { ...CLEAR, head, phase, ...(n % 4 ? pick<object>(usual, n >> 2) : pick(odd, n >> 2)) };
}

/** What the service itself would do next. */
function progress(dispatch: Dispatch, n: number, id: string): make.Move {
  const { run, merge } = dispatch;
  if (!run && merge?.delay?.dueAt === null) return { type: "merge-announced", delayId: merge.delay.id };
  if (!run) return make.inspected({ head: tipOf(dispatch), conditions: conditionsFor(dispatch, n) });
  if (!run.started) return make.started;
  if (run.stage === "read") return make.taskRead();
  if (run.stage === "step") return make.stepFinished(n % 3 ? "finished" : "answer");
  if (run.stage === "audit")
    return make.audited(true, { ...PROVEN, commit: id, ...(n % 3 === 0 && pick(HOLDS, n)[1]) });
  if (run.stage === "deliver") return make.delivered;
  if (run.stage === "recheck")
    return {
      ...make.rechecked,
      report: { ...deliveredWith().audit!, commit: tipOf(dispatch), passed: n % 3 > 0 },
    };
  if (merge?.catchUp) return ran({ kind: "caught-up" });
  if (merge?.call && n % 2)
    return { type: "pull-ended", state: "merged", merged: { head: merge.commit, commit: id, tree: "tree" } };
  return ran(
    pick<MergeRunResult>(
      [
        ...Array<MergeRunResult>(4).fill({ kind: "checked", tree: "tree" }),
        { kind: "checked", tree: "tree", catchUp: { commit: id, base: "newer" } },
        { kind: "not-yet" },
        { kind: "held", conditions: conditionsFor(dispatch, n >> 4) },
        { kind: "refused", reason: "No." },
        { kind: "broken", id, summary: "It fails.", evidence: "The output." },
      ],
      n >> 1,
    ),
  );
}

function interference(dispatch: Dispatch, n: number, at: number, id: string): make.Move {
  const said = { id, at: n % 5 ? at : at - 20_000 };
  const verbs = ["merge", "merge", "merge", "stop", "pause", "reply", "retry"] as const;
  const others = [
    make.inspected({ head: id }),
    make.inspected({ head: id }),
    make.inspected({ state: "closed" }),
    make.inspected({ head: tipOf(dispatch), conditions: conditionsFor(dispatch, n) }),
    make.feedback("review", id, at),
    make.withdrawn("closed", at),
    make.failed(),
    make.failed(true),
    make.started,
    make.deferred,
  ];
  return pick([...verbs.map((verb) => make.commanded(verb, said)), ...others], n >> 3);
}

function play(numbers: number[]): Turn[] {
  const turns: Turn[] = [];
  let before = deliveredWith();
  for (const n of numbers) {
    const now = make.LATER + turns.length * 2000;
    const [kind, choice] = [n % 10, Math.floor(n / 10)];
    const repeated = kind === 0 && turns.length > 0;
    const move = kind < 3 ? interference(before, choice, now, `${now}`) : progress(before, choice, `${now}`);
    const event = repeated ? pick(turns, choice).event : make.eventFor(before, move);
    const decision = decide(before, event, { ...CONTEXT, now });
    turns.push({ before, event, decision, repeated });
    before = decision.dispatch!;
  }
  return turns;
}

describe("whatever the order, repetition or loss of events", () => {
  const numbers = fc.array(fc.noBias(fc.nat(999_999)), { minLength: 40, maxLength: 40 });
  const histories = fc.sample(numbers, { seed: 1, numRuns: 300 }).map(play);
  const always = (holds: (after: Dispatch, turn: Turn, past: Turn[]) => void) =>
    histories.forEach((turns) =>
      turns.forEach((turn, at) => holds(turn.decision.dispatch!, turn, turns.slice(0, at + 1))),
    );
  const lastObeyed = (past: Turn[], verbs: string[], commits?: string[]) =>
    past.findLastIndex(
      ({ event, decision, before }) =>
        event.type === "commanded" &&
        !decision.ignored &&
        verbs.includes(event.verb) &&
        before?.state === "done" &&
        (commits?.includes(tipOf(before)) ?? true),
    );
  const lastConditions = (past: Turn[], head: string[]) =>
    past
      .filter(({ decision }) => !decision.ignored)
      .map(({ event }) => {
        if (event.type === "merge-ran" && event.result.kind === "held") return event.result.conditions;
        return event.type === "pull-inspected" ? event.conditions : undefined;
      })
      .findLast((conditions) => conditions && head.includes(conditions.head));

  it("the histories reach a merge on each ground", () => {
    const grounds = histories.map((turns) => turns.at(-1)!.decision.dispatch!.landing?.ground);
    expect(grounds).toEqual(expect.arrayContaining(["command", "approval", "proven"]));
  });

  it("nothing is queued without a job, and no merge runs outside the queue", () =>
    always((after, { before, decision }) => {
      assert.equal(after.merge?.phase === "queued", after.run?.stage === "merge");
      if (after.run && after.run.id !== before?.run?.id)
        assert.ok(decision.effects.some((effect) => effect.kind === "run" && effect.runId === after.run?.id));
    }));

  it("nothing is queued without a pass and a ground for its current commit, or after a stop", () =>
    always(({ merge, state, audit, delivery, round }, _turn, past) => {
      if (merge?.phase !== "queued") return;
      const commits = [merge.commit, ...merge.earlier];
      assert.deepEqual([state, delivery?.state, round.withdrawn], ["done", "open", false]);
      assert.equal(merge.commit, delivery?.heads.at(-1));
      assert.ok(merge.recheck ? merge.recheck.pass : audit?.passed && audit.commit === merge.commit);
      const commanded = lastObeyed(past, ["merge"], commits);
      assert.ok(lastObeyed(past, ["stop", "pause"]) <= lastObeyed(past, ["merge"]));
      if (merge.ground === "command") assert.ok(commanded >= 0);
      if (merge.ground === "approval")
        assert.ok(
          lastConditions(past, commits)?.approved.some((commit) => commits.includes(commit)) ||
            merge.earlier.length > 0,
        );
    }));

  it("nothing that is held joins unreviewed, nor before its delay has been announced and has passed", () =>
    always(({ merge, audit }, { before }, past) => {
      if (merge?.phase !== "queued" || merge.ground !== "proven" || before?.merge?.phase === "queued") return;
      assert.deepEqual(lastConditions(past, [merge.commit])?.unreviewed, FREE);
      assert.deepEqual([audit?.findings, audit?.size, audit?.exam], [[], PROVEN.size, PROVEN.exam]);
      assert.equal(merge.recheck, undefined);
      const delayId = before?.merge?.delay?.id;
      const announced = past.findIndex(
        ({ event }) => event.type === "merge-announced" && event.delayId === delayId,
      );
      assert.ok(announced >= 0 && (past.length - 1 - announced) * 2000 >= CLEAR.delayMs);
    }));

  it("a pull request lands once, and is never queued again", () =>
    always((after, { before }) => {
      if (before?.delivery?.state !== "merged") return;
      assert.equal(after.landing, before.landing);
      assert.equal(after.merge, undefined);
    }));

  it("every merge state survives being stored", () =>
    always(({ merge }) => {
      if (merge) assert.deepEqual(mergeStateSchema.parse(JSON.parse(JSON.stringify(merge))), merge);
    }));
});
