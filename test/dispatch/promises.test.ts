import assert from "node:assert/strict";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Dispatch, dispatchSchema } from "../../src/dispatch/dispatch.js";
import { hasEnded, stateSchema } from "../../src/dispatch/states.js";
import { histories, type Turn } from "./histories.js";

const SETTINGS = { seed: 1, numRuns: 200 };

function always(holds: (turn: Turn, past: Turn[]) => void) {
  fc.assert(
    fc.property(histories, (turns) => turns.forEach((turn, index) => holds(turn, turns.slice(0, index)))),
    SETTINGS,
  );
}

/** One event can pass through several states. */
function entered({ decision }: Turn): Dispatch[] {
  return decision.effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
}

function startsRound({ before, decision }: Turn) {
  return decision.dispatch?.round.number !== before?.round.number;
}

describe("whatever the order, repetition or loss of events", () => {
  it("the histories reach every state, and the bounds", () => {
    const turns = fc.sample(histories, SETTINGS).flat();
    const reached = turns.flatMap(entered);
    expect(new Set(reached.map(({ state }) => state))).toEqual(new Set(stateSchema.options));
    expect(reached.some(({ reason, attempt }) => reason === "attempts_exhausted" && attempt === 3)).toBe(
      true,
    );
    expect(turns.some(({ before }) => before?.run?.failures.length === 5)).toBe(true);
  });

  it("done comes only from a delivery that follows a pass in the same round, with no work between", () => {
    always((turn, past) => {
      const done = [...entered(turn), turn.decision.dispatch].find((dispatch) => dispatch?.state === "done");
      if (!done || turn.before?.state === "done") return;
      assert(turn.event.type === "delivered" && turn.event.runId === turn.before?.run?.id);
      const last = past.findLast(
        ({ event, decision }) =>
          !decision.ignored && ["audit-finished", "step-finished", "overtaken"].includes(event.type),
      );
      assert(last?.event.type === "audit-finished" && last.event.report.passed);
      assert.equal(last.decision.dispatch?.round.number, done.round.number);
      assert.equal(done.audit, last.event.report);
    });
  });

  it("a live dispatch has a queued run or has asked a person, and an ended one has no run", () => {
    always((turn, past) => {
      const { dispatch } = turn.decision;
      if (!dispatch) return;
      const effects = [...past, turn].flatMap(({ decision }) => decision.effects);
      const atRest = hasEnded(dispatch.state) || dispatch.state === "waiting";
      assert.equal(dispatch.run === null, atRest);
      assert.equal(dispatch.reason !== null, atRest && dispatch.state !== "done");
      if (dispatch.run) {
        assert.equal(effects.filter((e) => e.kind === "run" && e.runId === dispatch.run?.id).length, 1);
      }
      if (dispatch.state === turn.before?.state) return;
      const said = turn.decision.effects.map((effect) =>
        effect.kind === "post" ? effect.comment : effect.kind,
      );
      assert(said.includes("announce"));
      if (dispatch.state === "waiting") assert(said.includes("question"));
      if (dispatch.state === "stuck") assert(said.includes("escalate"));
    });
  });

  it("a superseded run changes nothing", () => {
    always(({ before, event, decision }) => {
      if (!("runId" in event) || event.runId === before?.run?.id) return;
      assert.equal(decision.dispatch, before);
      assert.deepEqual(decision.effects, []);
    });
  });

  it("only a failed audit raises the attempt, and never past the limit", () => {
    always((turn) => {
      const { before, event, decision } = turn;
      if (!decision.dispatch) return;
      const failed = event.type === "audit-finished" && !event.report.passed && !decision.ignored;
      const expected = startsRound(turn) ? 1 : before!.attempt + Number(failed);
      assert.equal(decision.dispatch.attempt, Math.min(expected, decision.dispatch.round.maxAttempts));
      if (expected > decision.dispatch.round.maxAttempts) assert.equal(decision.dispatch.state, "stuck");
    });
  });

  it("each failure counts towards its stage's bound, and nothing but progress clears the count", () => {
    always(({ before, event, decision }) => {
      const run = decision.dispatch?.run;
      if (!run || !before?.run || decision.ignored) return;
      assert(run.failures.length < { read: 6, step: 3, audit: 3, deliver: 6 }[run.stage]);
      const lostNode = event.type === "run-started" && before.run.started;
      const earlier = before.run.failures.length;
      if (event.type === "run-failed" || lostNode) assert.equal(run.failures.length, earlier + 1);
      else if (event.type === "run-interrupted" || !("runId" in event))
        assert.equal(run.failures.length, earlier);
    });
  });

  it("a request reopens nothing that is live, or that ended after it was made", () => {
    always((turn) => {
      const { before, event } = turn;
      if (!before || event.type !== "requested" || !startsRound(turn)) return;
      assert(before.endedAt !== null && event.at >= before.endedAt);
    });
  });

  it("a redelivered request that started a round starts no other, unless that was withdrawn at once", () => {
    always((turn, past) => {
      const { before, event } = turn;
      if (event.type !== "requested" || !past.some((old) => old.event === event && startsRound(old))) return;
      // Whole seconds cannot tell this from being assigned again. Reading the issue settles it.
      if (before?.round.withdrawn && before.endedAt === event.at) return;
      assert(!startsRound(turn));
    });
  });

  it("a comment is acted on once", () => {
    always((turn, past) => {
      const { event, decision } = turn;
      if (event.type !== "commanded" || !turn.repeated) return;
      if (past.some((old) => old.event === event && old.decision.dispatch)) {
        assert.equal(decision.ignored?.reason, "duplicate");
      }
    });
  });

  it("an accepted reply reaches every later worker, and the work does not rest at done before then", () => {
    always(({ before, event, decision }, past) => {
      const { dispatch } = decision;
      const workerStarts =
        event.type === "run-started" && !before?.run?.started && before?.run?.stage === "step";
      if (decision.ignored || !(workerStarts || event.type === "delivered")) return;
      if (!workerStarts && dispatch?.state !== "done") return;
      for (const { event: old, decision: then } of past) {
        if (old.type !== "commanded" || old.verb !== "reply" || then.ignored) continue;
        assert(dispatch?.task?.remarks.some(({ id, body }) => id === old.id && body === old.text));
      }
    });
  });

  it("every result survives being stored", () => {
    always(({ before, decision: { dispatch } }) => {
      if (dispatch === before) return;
      assert.deepEqual(dispatchSchema.parse(JSON.parse(JSON.stringify(dispatch))), dispatch);
    });
  });
});
