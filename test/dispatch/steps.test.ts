import { describe, expect, it } from "vitest";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import * as make from "./builders.js";
import { commanded, dispatchIn, planned, play, started, steered, stepFinished } from "./builders.js";

const step = [started, stepFinished()];
const nextRound = [started, make.taskRead()];
const lint = { name: "lint", role: null, run: "npm run lint" };

function inWorkflow(steps: Parameters<typeof make.specs>, ...moves: make.Move[]) {
  return play(null, make.requested(), started, make.readsWorkflow(...steps), ...moves);
}

function statuses(dispatch: Dispatch | null) {
  return dispatch?.steps.map(({ name, status }) => `${name} ${status}`).join(", ");
}

describe("a plan's approval", () => {
  it.each([
    ["a stop and a retry", [commanded("stop"), commanded("retry"), ...nextRound]],
    ["a skipped step", [steered("skip a")]],
    ["a revision", [commanded("reply"), started, planned()]],
    ["a split that was said before the plan", [commanded("split", { at: make.START })]],
  ])("is still wanted after %s", (_name, moves) => {
    expect(dispatchIn("proposing", ...moves)).toMatchObject({ reason: "plan_approval", run: null });
  });

  it("covers a workflow that the planner picks, which a reply revises", () => {
    const picked = planned(make.specs("plan", "build"), "bugfix");
    const { dispatch } = play(
      null,
      make.requested(),
      started,
      make.readsPlan(true),
      started,
      picked,
      commanded("reply"),
      started,
    );
    expect(statuses(dispatch)).toBe("plan-2 done, plan pending, build pending, plan-3 running");
  });

  it("comes before a split of a plan that nobody has seen", () => {
    const asked = play(null, commanded("split"), started, make.readsPlan(true, true), started, planned());
    expect(asked.dispatch?.reason).toBe("plan_approval");
    expect(play(asked.dispatch, commanded("approve")).dispatch?.run?.stage).toBe("split");
  });
});

describe("stepping in", () => {
  it.each([
    ["paused", [commanded("pause")], [commanded("resume")]],
    ["held", [make.held()], []],
    ["waiting for the base", [started, make.baseBroken()], [started, make.baseWatched(true)]],
    ["delivering", [started, make.audited(true)], []],
    ["done", [started, make.audited(true), started, make.delivered], nextRound],
  ])(
    "a step that is reopened while the audit is %s runs again, with what needs it",
    (_name, before, after) => {
      const { dispatch } = inWorkflow(
        ["a", "b", "c"],
        ...step,
        ...step,
        ...step,
        ...before,
        steered("reopen b"),
        ...after,
        started,
      );
      expect(statuses(dispatch)).toBe("a done, b running, c pending");
    },
  );

  it("skipping the last step when it has failed leads to the audit", () => {
    const { dispatch } = inWorkflow(
      ["a", lint],
      ...step,
      started,
      stepFinished("failed"),
      steered("skip lint"),
      ...nextRound,
    );
    expect([statuses(dispatch), dispatch?.run?.stage]).toEqual(["a done, lint skipped", "audit"]);
  });

  it("a retry leaves a later step that was skipped alone", () => {
    expect(statuses(dispatchIn("stepping", steered("skip c"), steered("retry b")))).toBe(
      "plan done, a done, b pending, c skipped",
    );
  });

  it("a block outlasts a revision", () => {
    const revised = dispatchIn(
      "halted",
      commanded("reply"),
      started,
      planned(make.specs("b", "d")),
      commanded("approve"),
    );
    expect(revised.reason).toBe("step_blocked");
  });

  it("the planner starts again if the steps change under it", () => {
    const revising = dispatchIn("proposing", commanded("reply"), started);
    expect(play(revising, steered("skip b")).effects).toContainEqual(
      expect.objectContaining({ kind: "run" }),
    );
  });

  it("a question stays open unless its own step is steered", () => {
    const asking = dispatchIn("stepping", stepFinished("question"));
    expect(play(asking, steered("skip c")).dispatch?.reason).toBe("question");
    expect(play(asking, steered("skip b")).dispatch).toMatchObject({ state: "working", question: null });
  });

  it.each(["plan", "workflow", "step", "split", "abandon"] as const)(
    "%s from before the round is stale",
    (verb) => {
      expect(play(dispatchIn("stepping"), commanded(verb, { at: make.START - 1000 })).ignored?.reason).toBe(
        "stale",
      );
    },
  );

  it("a split is resumed as a split", () => {
    expect(dispatchIn("splitting", commanded("pause"), commanded("resume"))).toMatchObject({
      state: "working",
      run: { stage: "split" },
    });
  });
});

describe("a plan", () => {
  it("gives the worker a reply that only a command would have met", () => {
    const { dispatch } = inWorkflow(
      ["a", lint],
      started,
      commanded("reply"),
      stepFinished(),
      ...step,
      started,
    );
    expect(statuses(dispatch)).toBe("a done, lint done, follow-up running");
  });

  it("is not taken back by an answer once a step has finished", () => {
    const { dispatch } = play(
      null,
      commanded("reply"),
      started,
      make.readsWorkflow("a", "b"),
      ...step,
      started,
      stepFinished("answer"),
    );
    expect(dispatch?.state).toBe("auditing");
  });

  it("reports what every step attached, once", () => {
    const attaches = (name: string): make.Move => ({
      type: "step-finished",
      status: "finished",
      text: "",
      files: [{ name, text: "1 ms" }],
    });
    const { dispatch, effects } = inWorkflow(
      ["a", "b"],
      started,
      attaches("before"),
      started,
      attaches("after"),
    );
    expect(effects[0]).toMatchObject({
      comment: "work-report",
      files: [{ name: "before" }, { name: "after" }],
    });
    expect(dispatch?.steps.flatMap(({ files }) => files)).toEqual([]);
  });

  it("keeps only the latest follow-ups", () => {
    const finish = [...step, started, make.audited(true), started, make.delivered];
    const rounds = Array.from({ length: 15 }, (_, n) => [
      commanded("reply", { id: `${n}` }),
      ...nextRound,
      ...finish,
    ]);
    expect(inWorkflow(["a"], ...finish, ...rounds.flat()).dispatch?.steps).toHaveLength(12);
  });
});

describe("a round", () => {
  it("that was paused before its first step still starts the issue", () => {
    const { effects } = play(
      dispatchIn("dispatched"),
      make.taskRead(),
      commanded("pause"),
      commanded("resume"),
      started,
    );
    expect(effects).toMatchObject([{ kind: "advance-issue", to: "started" }]);
  });

  it("that reads of a merge tidies at once, and closes the issue if it is taken back", () => {
    const read = play(
      dispatchIn("done"),
      commanded("reply"),
      started,
      make.taskRead({ pullState: "merged" }),
    );
    expect(read.effects.map(({ kind }) => kind)).toEqual(["tidy", "run"]);
    expect(play(read.dispatch, started, stepFinished("answer")).effects).toContainEqual(
      expect.objectContaining({ to: "merged" }),
    );
  });

  it("is not started by a review once the bot has been unassigned", () => {
    expect(dispatchIn("done", make.withdrawn("unassigned"), make.feedback("review")).state).toBe("done");
  });
});
