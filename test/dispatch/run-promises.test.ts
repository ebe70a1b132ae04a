import assert from "node:assert/strict";
import { describe, it } from "vitest";
import { hasEnded } from "../../src/dispatch/model/states.js";
import { isTaskOutdated } from "../../src/dispatch/model/task-changes.js";
import {
  always,
  asksApproval,
  faultOf,
  isHeld,
  lastEnding,
  obeyed,
  startsRound,
  undoesRound,
} from "./always.js";
import type { Turn } from "./histories.js";

describe("runs, whatever the order, repetition or loss of events", () => {
  it("a broken base and a refused workflow spend no attempt", () => {
    always((turn) => {
      const fault = faultOf(turn);
      if (fault !== "base_broken" && fault !== "workflow_permission") return;
      const { state, reason, attempt, round } = turn.decision.dispatch!;
      const expected =
        hasEnded(turn.before!.state) || turn.before?.run?.stage === "publish"
          ? [turn.before?.state, turn.before?.reason]
          : [fault === "base_broken" ? "waiting" : "stuck", fault];
      assert.deepEqual([state, reason], expected);
      assert.deepEqual([attempt, round.attempts], [turn.before?.attempt, turn.before?.round.attempts]);
    });
  });

  it("a hold and an agent that is turned away spend neither an attempt nor one of the stage's runs", () => {
    always(({ before, event, decision: { dispatch } }) => {
      if (event.type !== "run-held" && event.type !== "agent-unavailable") return;
      assert.deepEqual([dispatch?.attempt, dispatch?.round], [before?.attempt, before?.round]);
      if (dispatch?.run)
        assert.deepEqual(
          [dispatch.run.stage, dispatch.run.failures],
          [before?.run?.stage, before?.run?.failures],
        );
    });
  });

  it("a held run keeps its job, until it starts, is paused, its steps change or the dispatch ends", () => {
    always((turn) => {
      const {
        before,
        event,
        decision: { dispatch, effects },
      } = turn;
      if (!isHeld(before) && !isHeld(dispatch)) return;
      const redirected =
        obeyed(turn, "plan", "workflow", "step", "split") ||
        (event.type === "run-started" &&
          before?.run?.stage === "step" &&
          before.plan &&
          !dispatch?.steps.some(({ status }) => status === "running"));
      if (redirected && dispatch?.run?.id !== before?.run?.id) return assert(!isHeld(dispatch));
      if (event.type === "run-deferred") return assert(isHeld(dispatch) && dispatch?.run?.started === false);
      assert(!effects.some(({ kind }) => kind === "run"));
      if (hasEnded(dispatch!.state) || dispatch?.reason === "paused") return;
      assert.equal(dispatch?.run?.id, before?.run?.id);
      assert.equal(dispatch?.run?.started, !isHeld(dispatch));
      if (isHeld(dispatch)) return;
      assert.equal(event.type, "run-started");
      assert.equal(dispatch?.state, dispatch?.run?.stage === "audit" ? "auditing" : "working");
    });
  });

  it("a live dispatch has a queued run or has asked a person, and an ended one at most publishes or rechecks", () => {
    always((turn, past) => {
      const { dispatch } = turn.decision;
      if (!dispatch) return;
      const atRest = hasEnded(dispatch.state) || dispatch.state === "waiting";
      const watching = dispatch.reason === "base_broken";
      const byItself = watching || dispatch.reason === "blocked_by" || isHeld(dispatch);
      const beside = dispatch.run?.stage === "publish" || dispatch.run?.stage === "recheck";
      if (beside)
        assert(
          dispatch.run?.stage === "publish"
            ? ["stuck", "dispatched"].includes(dispatch.state)
            : hasEnded(dispatch.state),
        );
      else assert.equal(dispatch.run === null, atRest && !byItself);
      assert.equal(dispatch.run?.stage === "watch", watching);
      assert.equal(dispatch.reason !== null, atRest && dispatch.state !== "done");
      if (dispatch.run) {
        const queues = ({ decision }: Turn) =>
          decision.effects.filter((e) => e.kind === "run" && e.runId === dispatch.run?.id).length;
        assert.equal(
          past.reduce((jobs, old) => jobs + queues(old), queues(turn)),
          1,
        );
      }
      if (dispatch.state === turn.before?.state) return;
      const said = turn.decision.effects.map((effect) =>
        effect.kind === "post" ? effect.comment : effect.kind,
      );
      assert(said.includes("announce"));
      if (
        dispatch.state === "waiting" &&
        !byItself &&
        dispatch.reason !== "paused" &&
        dispatch.reason !== "step_blocked"
      ) {
        const request = asksApproval(dispatch) ? "request" : "question";
        assert(said.includes(dispatch.reason === "approval_needed" ? "approval" : request));
      }
      if (dispatch.state === "stuck" && !undoesRound(turn)) assert(said.includes("escalate"));
    });
  });

  it("progress that is not shown on the issue writes nothing, and does not put off the heartbeat", () => {
    always(({ before, event, decision }) => {
      if (event.type !== "run-tracked") return;
      assert.deepEqual(decision.effects, []);
      assert.equal(decision.dispatch?.updatedAt, before?.updatedAt);
    });
  });

  it("a superseded run changes nothing, but a worker that was cut short hands in its files", () => {
    always(({ before, event, decision }, past) => {
      if (!("runId" in event) || event.runId === before?.run?.id) return;
      const goesOn = [
        "run-started",
        "run-held",
        "run-progressed",
        "run-tracked",
        "run-noticed",
        "step-settled",
      ].includes(event.type);
      if (goesOn || event.runId !== before?.cutShort) {
        assert.equal(decision.dispatch, before);
        assert.deepEqual(decision.effects, []);
        return;
      }
      const cut = past.findLast((old) => old.before?.run?.stage === "step" && old.before.run.started)!;
      assert.equal(cut.before?.run?.id, event.runId);
      assert(
        cut.decision.dispatch?.state === "cancelled" ||
          cut.decision.dispatch?.reason === "paused" ||
          obeyed(cut, "plan", "workflow", "split"),
      );
      const checkpoint = ("checkpoint" in event && event.checkpoint) || before.checkpoint;
      const { run, runCount } = decision.dispatch!;
      assert.deepEqual(decision.dispatch, { ...before, checkpoint, cutShort: null, run, runCount });
      // A worker that was waiting for these files starts at once.
      const awaited = before.run?.stage === "step" && !isHeld(before);
      assert.deepEqual(run, awaited ? { ...before.run, id: run?.id, insist: false } : before.run);
      assert.deepEqual(
        decision.effects,
        awaited ? [{ kind: "run", runId: run?.id, stage: "step", delayMs: 0 }] : [],
      );
    });
  });

  it("only a failed audit raises the attempt, and never past the limit", () => {
    always((turn, past) => {
      const { before, event, decision } = turn;
      if (!decision.dispatch) return;
      const judged = event.type === "audit-finished" && !decision.ignored && !isTaskOutdated(before!);
      const failed = judged && !event.report.passed;
      const carried = undoesRound(turn) ? (lastEnding(past)?.attempt ?? 1) : before?.attempt;
      const expected = startsRound(turn)
        ? 1
        : carried! + Number(failed && decision.dispatch.reason !== "no_progress");
      assert.equal(decision.dispatch.attempt, Math.min(expected, decision.dispatch.round.maxAttempts));
      if (expected > decision.dispatch.round.maxAttempts) assert.equal(decision.dispatch.state, "stuck");
    });
  });

  it("each failure counts towards its stage's bound, and nothing but progress clears the count", () => {
    always((turn) => {
      const { before, event, decision } = turn;
      const run = decision.dispatch?.run;
      if (!run || !before?.run || decision.ignored) return;
      const lost = run.failures.filter((failure) => failure.lost).length;
      assert(lost < 10);
      assert(
        run.failures.length - lost <
          { read: 6, step: 3, audit: 3, deliver: 6, watch: 6, publish: 6, recheck: 3, split: 6 }[run.stage],
      );
      const lostNode = event.type === "run-started" && before.run.started;
      const earlier = before.run.failures.length;
      const leavesWatch = ["watch", "publish"].includes(before.run.stage) && run.stage !== before.run.stage;
      const replaced = hasEnded(before.state) && !("runId" in event) && run.id !== before.run.id;
      const redirected = obeyed(turn, "plan", "workflow", "step", "split") && run.id !== before.run.id;
      const unblocked =
        before.reason === "blocked_by" && event.type === "commanded" && run.id !== before.run.id;
      if (faultOf(turn) === "base_broken" || leavesWatch || replaced || unblocked || redirected)
        assert.equal(run.failures.length, 0);
      else if (event.type === "run-failed" || lostNode) assert.equal(run.failures.length, earlier + 1);
      else if (event.type === "run-interrupted" || event.type === "run-deferred" || !("runId" in event))
        assert.equal(run.failures.length, earlier);
    });
  });

  it("a run beside an ending leaves the ending and the audit as they are", () => {
    always(({ before, event, decision: { dispatch } }) => {
      if (!before || !hasEnded(before.state) || !("runId" in event) || event.runId !== before.run?.id) return;
      for (const key of ["state", "reason", "audit", "round"] as const)
        assert.equal(dispatch?.[key], before[key]);
      if (!("checkpoint" in event)) assert.equal(dispatch?.checkpoint, before.checkpoint);
    });
  });
});
