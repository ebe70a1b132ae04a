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

it.each([
  ["Café totals; $(rm -rf ~) ../..lock", "countersign/12-cafe-totals-rm-rf-lock"],
  ["合計", "countersign/12"],
  ["a ".repeat(100), `countersign/12${"-a".repeat(24)}`],
])("names a safe branch for the title %#", (title, branch) => {
  const read = make.taskRead({ task: { title, description: "", remarks: [] } });
  expect(dispatchIn("dispatched", read).target?.branch).toBe(branch);
});
