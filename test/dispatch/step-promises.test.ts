import assert from "node:assert/strict";
import { describe, it } from "vitest";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import { ancestorsOf, isSettled, PLANNER } from "../../src/dispatch/model/steps.js";
import { always, obeyed } from "./always.js";
import type { Turn } from "./histories.js";

function running(dispatch: Dispatch | null) {
  return dispatch?.steps.filter(({ status }) => status === "running") ?? [];
}

function startsSteps({ before, event, decision }: Turn) {
  return (
    event.type === "run-started" &&
    !decision.ignored &&
    before?.run?.stage === "step" &&
    decision.dispatch?.run?.id === before.run.id
  );
}

function givesPlan({ event, decision }: Turn) {
  return event.type === "step-finished" && event.plan !== undefined && !decision.ignored;
}

function replacesSteps({ event, decision }: Turn) {
  return (
    !decision.ignored &&
    (event.type === "expired" || (event.type === "task-read" && event.newPlan !== undefined))
  );
}

describe("steps, whatever the order, repetition or loss of events", () => {
  it("a run takes one step that writes or only readers, and only once their needs are met", () => {
    always((turn) => {
      if (!startsSteps(turn)) return;
      const { steps } = turn.decision.dispatch!;
      const taken = running(turn.decision.dispatch);
      assert(taken.length === 1 || (taken.length > 1 && taken.every(({ readOnly }) => readOnly)));
      for (const need of taken.flatMap(({ needs }) => needs))
        assert(isSettled(steps.find(({ name }) => name === need)!));
    });
  });

  it("names are unique, and every need is another step that does not need it back", () => {
    always(({ decision }) => {
      const steps = decision.dispatch?.steps ?? [];
      const names = new Set(steps.map(({ name }) => name));
      assert.equal(names.size, steps.length);
      for (const { name, needs } of steps)
        assert(needs.every((need) => names.has(need)) && !ancestorsOf(steps, name).has(name));
    });
  });

  it("nothing is audited or delivered while a step of a plan is left", () => {
    always(({ decision: { dispatch } }) => {
      if (dispatch?.plan && (dispatch.run?.stage === "audit" || dispatch.run?.stage === "deliver"))
        assert(dispatch.steps.every(isSettled));
    });
  });

  it("a finished step stays so, unless a person reopens it or one that it needs, or its files are left behind", () => {
    always((turn) => {
      const { before, decision } = turn;
      if (!before?.plan || replacesSteps(turn)) return;
      const [, named] = obeyed(turn, "step")?.text.split(" ") ?? [];
      const leftBehind =
        before.target?.branch !== decision.dispatch?.target?.branch && before.delivery?.state !== "merged";
      for (const { name, status, added, role, output } of before.steps) {
        if (status !== "done" || added || role === PLANNER || leftBehind) continue;
        if (named && (name === named || ancestorsOf(before.steps, name).has(named))) continue;
        const now = decision.dispatch?.steps.find((step) => step.name === name);
        assert.deepEqual([now?.status, now?.output], ["done", output]);
      }
    });
  });

  it("an unfinished step goes only by its own result, a new plan, a failed need or a person's word", () => {
    always((turn) => {
      const { before, event, decision } = turn;
      if (!before?.plan || replacesSteps(turn) || givesPlan(turn)) return;
      for (const step of before.steps.filter((one) => !isSettled(one) && !one.added)) {
        const now = decision.dispatch!.steps.find(({ name }) => name === step.name);
        assert(now);
        if (!isSettled(now)) continue;
        const ended = event.type === "step-finished" || event.type === "step-settled";
        if (now.status !== "skipped") assert(ended && step.status === "running");
        else if (ended)
          assert(
            running(before).some(
              ({ name, onError }) => onError === "skip" && ancestorsOf(before.steps, step.name).has(name),
            ),
          );
        else
          assert(
            event.type === "split" ||
              obeyed(turn, "abandon") ||
              obeyed(turn, "step")?.text.startsWith(`skip ${step.name}`),
          );
      }
    });
  });

  it("a plan that needs approval neither runs nor is split until a person has answered the request for it", () => {
    always((turn, past) => {
      const { dispatch } = turn.decision;
      const acts =
        dispatch?.run?.stage === "split" ||
        running(dispatch).some(({ role, added }) => role !== PLANNER && !added);
      if (!dispatch?.plan?.approval || !acts) return;
      const since = [...past, turn].slice(past.findLastIndex(givesPlan));
      assert(since.some((old) => old.before?.reason === "plan_approval" && obeyed(old, "approve", "split")));
    });
  });

  it("a round tells the tracker once that work has started, with its first step", () => {
    always((turn, past) => {
      const starts = (one: Turn) =>
        one.decision.effects.some((e) => e.kind === "advance-issue" && e.to === "started");
      if (!startsSteps(turn)) return assert(!starts(turn));
      const begun = past.findLastIndex(
        ({ before, decision }) =>
          before?.round.number !== decision.dispatch?.round.number ||
          (before?.endedAt !== null && decision.dispatch?.endedAt === null) ||
          decision.effects.some((e) => e.kind === "announce" && e.dispatch.endedAt !== null),
      );
      assert.equal(
        starts(turn),
        !past.slice(begun).some(startsSteps) && turn.before?.round.attempts.length === 0,
      );
    });
  });
});
