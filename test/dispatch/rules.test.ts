import { describe, expect, it } from "vitest";
import * as make from "./builders.js";
import { commanded, dispatchIn, LATER, play, requested, START, started, withdrawn } from "./builders.js";

function times(count: number, ...moves: make.Move[]) {
  return Array.from({ length: count }, () => moves).flat();
}

describe("bounds", () => {
  it.each([
    ["dispatched", 6],
    ["working", 3],
    ["auditing", 3],
    ["delivering", 6],
    ["watching", 6],
  ] as const)("a stage that keeps failing while %s gets %i runs, ever further apart", (state, runs) => {
    expect(play(dispatchIn(state), ...times(runs - 1, make.failed())).effects).toMatchObject([
      { kind: "run", delayMs: 1000 * 2 ** (runs - 2) },
    ]);
    const last = dispatchIn(state, ...times(runs, make.failed()));
    expect(last).toMatchObject({ state: "stuck", reason: "infrastructure", attempt: 1 });
  });

  it("a second start fences off the node that started first", () => {
    const working = dispatchIn("working");
    const late = { ...make.stepFinished(), runId: working.run!.id };
    expect(play(working, started, late).ignored?.reason).toBe("superseded");
  });

  it("the sixth setback of a round gives up, with no attempt spent", () => {
    const five = times(5, make.overtaken, started, make.stepFinished());
    expect(dispatchIn("auditing", ...five)).toMatchObject({ state: "auditing", attempt: 1 });
    expect(dispatchIn("auditing", ...five, make.overtaken)).toMatchObject({
      reason: "conflicts",
      attempt: 1,
    });
  });
});

describe("events that overtake each other", () => {
  it("an unassignment that arrives after the next assignment is stale", () => {
    const renewed = dispatchIn("working", requested({ at: LATER }));
    expect(play(renewed, withdrawn("unassigned", LATER - 1000)).ignored?.reason).toBe("stale");
  });

  it("assigning again in the second of the unassignment starts a round", () => {
    const dispatch = dispatchIn("working", withdrawn("unassigned", START), requested());
    expect(dispatch).toMatchObject({ state: "dispatched", round: { number: 2 } });
  });

  it("the second webhook of a gesture does not reopen what got stuck at once", () => {
    const stuck = { ...dispatchIn("stuck"), endedAt: START + 500 };
    expect(play(stuck, requested({ trigger: "label", at: START + 1000 })).ignored?.reason).toBe("stale");
  });

  it("a late reply reopens done work, but not cancelled work", () => {
    const reply = commanded("reply", { at: START + 1000 });
    expect(dispatchIn("done", reply).state).toBe("dispatched");
    expect(play(dispatchIn("cancelled"), reply).ignored?.reason).toBe("stale");
  });

  it("a reply during the audit lets it finish, then starts the next round", () => {
    const { effects } = play(dispatchIn("auditing"), commanded("reply"), make.audited(true), make.delivered);
    expect(effects.filter(({ kind }) => kind === "announce")).toMatchObject([
      { dispatch: { state: "done" } },
      { dispatch: { state: "dispatched", attempt: 1, round: { number: 2 } } },
    ]);
  });
});

describe("approval", () => {
  it("remembers the lines that were pending, and no others", () => {
    const findings = [make.finding(), make.finding({ digest: "other", needsPerson: false, approval: null })];
    const dispatch = dispatchIn("auditing", make.audited(true, { findings }), commanded("approve"));
    expect(dispatch.approvals).toEqual(["removal"]);
    expect(dispatch.audit?.findings.map(({ approval }) => approval)).toEqual(["given", null]);
  });

  it.each(["given", "waived"] as const)("is not asked for a finding where it is %s", (approval) => {
    const pass = make.audited(true, { findings: [make.finding({ approval })] });
    expect(dispatchIn("auditing", pass).run?.stage).toBe("deliver");
  });

  it("cannot rescue a failed audit", () => {
    const fail = make.audited(false, { findings: [make.finding()] });
    expect(play(dispatchIn("auditing"), fail, commanded("approve")).ignored?.reason).toBe(
      "nothing_to_approve",
    );
  });
});

describe("a broken base", () => {
  it("is looked at every sweep, and pings once in a round", () => {
    const first = play(dispatchIn("working"), make.baseBroken());
    const second = play(first.dispatch, make.baseWatched(true), started, make.baseBroken());
    const watch = { kind: "run", stage: "watch", delayMs: make.WORLD.sweepMs };
    expect(first.effects).toMatchObject([{ kind: "announce" }, watch]);
    expect(first.effects[0]).toMatchObject({ quiet: false, cause: `base:acme/api:${"b".repeat(40)}` });
    expect(second.effects).toMatchObject([{ kind: "announce", quiet: true }, watch]);
  });

  it("gives way to the stage that met it", () => {
    expect(dispatchIn("working", make.baseBroken(), make.baseWatched(true)).run?.stage).toBe("step");
    expect(dispatchIn("watching", make.baseWatched(true)).run?.stage).toBe("audit");
  });
});

describe("a reply that needs no work", () => {
  const answer = [commanded("reply"), make.taskRead(), started, make.stepFinished("answer", "In euros.")];

  it.each(["done", "stuck", "cancelled"] as const)("is answered, and leaves the work %s", (state) => {
    const { round, reason, checkpoint } = dispatchIn(state);
    const { dispatch, effects } = play(dispatchIn(state), ...answer);
    expect(dispatch).toMatchObject({ state, round, reason, checkpoint });
    expect(effects).toMatchObject([
      { kind: "answer", from: "worker", text: "In euros." },
      { kind: "announce", quiet: true },
    ]);
  });

  it("leaves an issue that was never dispatched as answered", () => {
    expect(play(null, ...answer).dispatch).toMatchObject({ state: "cancelled", reason: "answered" });
  });

  it("is no way out of a round that has had an attempt", () => {
    const attempt = [commanded("reply"), make.taskRead(), started, make.stepFinished(), make.audited(false)];
    expect(dispatchIn("done", ...attempt, started, make.stepFinished("answer")).run?.stage).toBe("audit");
  });

  it("does not undo done on an issue that has been closed", () => {
    const closed = make.taskRead({ issueState: { open: false, assigned: true, labelled: false } });
    expect(dispatchIn("done", commanded("reply"), closed).state).toBe("done");
  });
});

it("an aside earns no run of its own, and reaches the next worker once", () => {
  const auditing = dispatchIn("working", make.remarked(), make.remarked(), make.stepFinished());
  expect(auditing.state).toBe("auditing");
  expect(play(auditing, make.audited(true), make.delivered).dispatch?.state).toBe("done");
  expect(play(auditing, make.audited(false), started).dispatch?.task?.remarks).toMatchObject([
    { id: "aside" },
  ]);
});

it("a run that a cancel cut short hands in its files, unless a later worker has begun", () => {
  const late = { ...make.cutShort, runId: dispatchIn("working").run!.id };
  expect(dispatchIn("cancelled", late)).toMatchObject({ state: "cancelled", checkpoint: late.checkpoint });
  expect(
    dispatchIn("cancelled", commanded("retry"), make.taskRead(), started, commanded("stop"), late).checkpoint,
  ).toBeNull();
});

it.each([
  ["Café totals; $(rm -rf ~) ../..lock", "countersign/12-cafe-totals-rm-rf-lock"],
  ["合計", "countersign/12"],
  ["a ".repeat(100), `countersign/12${"-a".repeat(24)}`],
])("names a safe branch for the title %#", (title, branch) => {
  const read = make.taskRead({ task: { title, description: "", remarks: [] } });
  expect(dispatchIn("dispatched", read).target?.branch).toBe(branch);
});

describe("a held run", () => {
  const queued = dispatchIn("rework");

  it("pings under its cause, or not at all", () => {
    expect(play(queued, make.held("daily_budget", "budget:today")).effects).toMatchObject([
      { kind: "announce", cause: "budget:today" },
    ]);
    expect(play(queued, make.held()).effects).toMatchObject([{ kind: "announce", quiet: true }]);
  });

  it("insists after a retry, and only until it is held again", () => {
    expect(dispatchIn("held", commanded("reply")).run?.insist).toBe(false);
    expect(dispatchIn("held", commanded("retry"), commanded("reply")).run?.insist).toBe(true);
    expect(dispatchIn("held", commanded("retry"), make.held("daily_budget")).run?.insist).toBe(false);
  });

  it("goes back to its audit, without the worker, whatever is said meanwhile", () => {
    const waiting = dispatchIn("auditing", make.turnedAway(), make.held());
    expect(play(waiting, commanded("reply"), started).dispatch).toMatchObject({
      state: "auditing",
      reason: null,
      run: { id: waiting.run?.id, stage: "audit" },
    });
  });

  it("is not one that another node has started", () => {
    expect(play(dispatchIn("working"), make.held()).ignored?.reason).toBe("superseded");
  });
});

describe("an agent that is turned away", () => {
  it("hands its files on, with no delay", () => {
    const { checkpoint } = make.cutShort;
    expect(play(dispatchIn("working"), make.turnedAway({ checkpoint }))).toMatchObject({
      dispatch: { checkpoint },
      effects: [{ kind: "run", stage: "step", delayMs: 0 }],
    });
  });

  it("gets twenty more runs, whatever holds and shutdowns come between", () => {
    const twenty = times(20, make.turnedAway(), make.held(), started, make.interrupted, started);
    expect(dispatchIn("working", ...twenty).state).toBe("working");
    expect(dispatchIn("working", ...twenty, make.turnedAway())).toMatchObject({
      state: "stuck",
      reason: "worker_failed",
      attempt: 1,
    });
  });

  it("for its key alerts the operator, and is never given up", () => {
    expect(play(dispatchIn("working"), ...times(30, make.keyRefused)).effects).toMatchObject([
      { kind: "alert", cause: "auth:sonnet" },
      { kind: "run" },
    ]);
  });
});

it("the cost comes from the current run, or from the last one before a cancel", () => {
  const spent = { usd: 2, tokens: 900, usdKnown: true, tokensKnown: true };
  const billed = { ...make.stepFinished(), runId: dispatchIn("working").run!.id, spent };
  expect(dispatchIn("working", billed).spent).toEqual(spent);
  expect(dispatchIn("cancelled", billed)).toMatchObject({
    state: "cancelled",
    checkpoint: { commit: "c".repeat(40) },
    spent,
  });
  expect(dispatchIn("auditing", billed).spent.usd).toBe(0);
});
