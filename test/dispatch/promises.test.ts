import assert from "node:assert/strict";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Dispatch, dispatchSchema } from "../../src/dispatch/dispatch.js";
import { hasEnded, stateSchema } from "../../src/dispatch/states.js";
import { WORLD } from "./builders.js";
import { histories, type Turn } from "./histories.js";

const SETTINGS = { seed: 1, numRuns: 300 };
const SAMPLE = fc.sample(histories, SETTINGS);

/** Making the histories is the slow part, so all share them. A failure makes the same ones again, to shrink it. */
function always(holds: (turn: Turn, past: Turn[]) => void) {
  const throughout = (turns: Turn[]) => turns.forEach((turn, index) => holds(turn, turns.slice(0, index)));
  try {
    SAMPLE.forEach(throughout);
  } catch (error) {
    fc.assert(fc.property(histories, throughout), SETTINGS);
    throw error;
  }
}

function isHeld(dispatch: Dispatch | null) {
  const reasons = ["agent_unavailable", "agent_credentials", "daily_budget"];
  return dispatch?.state === "waiting" && reasons.includes(dispatch.reason!);
}

/** One event can pass through several states. */
function entered({ decision }: Turn): Dispatch[] {
  return decision.effects.flatMap((effect) => (effect.kind === "announce" ? [effect.dispatch] : []));
}

/** Whether a round that a reply started turned out to need no work, and was taken back. */
function undoesRound({ decision }: Turn) {
  return decision.effects.some((e) => e.kind === "announce" && e.quiet && hasEnded(e.dispatch.state));
}

function startsRound(turn: Turn) {
  const { before, decision } = turn;
  if (undoesRound(turn)) return decision.dispatch?.state === "dispatched";
  return decision.dispatch?.round.number !== before?.round.number;
}

function lastEnding(past: Turn[]) {
  return past
    .flatMap((turn) => [...entered(turn), turn.decision.dispatch])
    .findLast((dispatch) => dispatch && hasEnded(dispatch.state));
}

/** Retention drops what was said, so promises about it reach back no further. */
function sinceExpiry(past: Turn[]) {
  return past.slice(
    past.findLastIndex(({ event, decision }) => event.type === "expired" && !decision.ignored) + 1,
  );
}

function isApproval({ event }: Turn) {
  return event.type === "commanded" && event.verb === "approve";
}

function faultOf({ event, decision }: Turn) {
  return event.type === "run-failed" && !decision.ignored ? event.failure.fault : null;
}

describe("whatever the order, repetition or loss of events", () => {
  it("the histories reach every state, and the bounds", () => {
    const turns = SAMPLE.flat();
    const reached = turns.flatMap(entered);
    expect(new Set(reached.map(({ state }) => state))).toEqual(new Set(stateSchema.options));
    expect(reached.some(({ reason, attempt }) => reason === "attempts_exhausted" && attempt === 3)).toBe(
      true,
    );
    expect(turns.some(({ before }) => before?.run?.failures.length === 5)).toBe(true);
    expect(reached.map(({ reason }) => reason)).toEqual(
      expect.arrayContaining(["approval_needed", "base_broken", "workflow_permission", "answered"]),
    );
    expect(reached.map(({ reason }) => reason)).toEqual(
      expect.arrayContaining(["agent_unavailable", "agent_credentials", "daily_budget", "budget_exhausted"]),
    );
    expect(reached.map(({ reason }) => reason)).toEqual(
      expect.arrayContaining([
        "paused",
        "blocked_by",
        "permission_needed",
        "confirmation_needed",
        "no_progress",
        "loop_breaker",
        "follow_ups_exhausted",
        "merged",
        "pull_request_closed",
      ]),
    );
    expect(turns.filter(({ decision }) => !decision.ignored).map(({ event }) => event.type)).toEqual(
      expect.arrayContaining([
        "published",
        "rechecked",
        "pull-ended",
        "expired",
        "run-progressed",
        "run-noticed",
        "heartbeat",
      ]),
    );
    const afterHolds = turns
      .filter(({ before }) => isHeld(before))
      .map(({ decision }) => decision.dispatch?.state);
    expect(afterHolds).toEqual(expect.arrayContaining(["waiting", "working", "auditing", "cancelled"]));
    expect(reached.some(({ state, approvals }) => state === "done" && approvals.length > 0)).toBe(true);
    expect(turns.some((turn) => isApproval(turn) && turn.decision.ignored?.reason === "stale")).toBe(true);
    expect(turns.some((turn) => undoesRound(turn) && turn.decision.dispatch?.state === "done")).toBe(true);
  });

  it("done comes only from a delivery that follows a pass in the same round, with no work between", () => {
    always((turn, past) => {
      const done = [...entered(turn), turn.decision.dispatch].find((dispatch) => dispatch?.state === "done");
      if (!done || turn.before?.state === "done" || undoesRound(turn)) return;
      assert(turn.event.type === "delivered" && turn.event.runId === turn.before?.run?.id);
      const last = past.findLast(
        ({ event, decision }) =>
          !decision.ignored && ["audit-finished", "step-finished", "overtaken"].includes(event.type),
      );
      assert(last?.event.type === "audit-finished" && last.event.report.passed);
      assert.equal(last.decision.dispatch?.round.number, done.round.number);
      const { report } = last.event;
      const findings = report.findings.map((finding) => ({ ...finding, approval: "given" }));
      assert.deepEqual(done.audit, { ...report, findings });
    });
  });

  it("a round that is taken back restores the last ending, and no new work counts as done", () => {
    always((turn, past) => {
      if (!undoesRound(turn)) return;
      const { event, before } = turn;
      assert(event.type === "task-read" || (event.type === "step-finished" && event.status === "answer"));
      const restored = entered(turn)[0]!;
      const ending = lastEnding(past);
      assert.equal(restored.state, ending?.state ?? "cancelled");
      assert.equal(restored.reason, ending ? ending.reason : "answered");
      assert.equal(restored.audit, ending?.audit ?? null);
      for (const key of ["branch", "pullRequest", "commit", "unpassed"] as const)
        assert.equal(restored.delivery?.[key], ending?.delivery?.[key]);
      const left = before?.beforeReply?.left;
      assert.equal(restored.checkpoint, left ? left.checkpoint : before?.checkpoint);
    });
  });

  it("nothing is delivered while a finding awaits approval", () => {
    always((turn, past) => {
      if (turn.decision.dispatch?.run?.stage !== "deliver") return;
      const turns = [...past, turn].filter(({ decision }) => !decision.ignored);
      const index = turns.findLastIndex(({ event }) => event.type === "audit-finished");
      const audit = turns[index]?.event;
      assert(audit?.type === "audit-finished" && audit.report.passed);
      if (audit.report.findings.some(({ approval }) => approval === "pending"))
        assert(turns.slice(index).some(isApproval));
    });
  });

  it("an approve that was written before the request, or with none open, changes nothing", () => {
    always((turn, past) => {
      const { before, event, decision } = turn;
      if (event.type !== "commanded" || event.verb !== "approve") return;
      const request = past.findLast((old) => entered(old).some(({ reason }) => reason?.endsWith("_needed")));
      const open = before?.reason?.endsWith("_needed");
      if (open && (event.via === "operator" || event.at >= request!.decision.dispatch!.updatedAt)) return;
      assert(decision.ignored);
      for (const key of ["state", "run", "audit", "approvals", "permissions", "confirmed"] as const)
        assert.equal(decision.dispatch?.[key], before?.[key]);
    });
  });

  it("a broken base and a refused workflow spend no attempt", () => {
    always((turn) => {
      const fault = faultOf(turn);
      if (fault !== "base_broken" && fault !== "workflow_permission") return;
      const { state, reason, attempt, round } = turn.decision.dispatch!;
      const expected = hasEnded(turn.before!.state)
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

  it("a held run keeps its job, until it starts, is paused or the dispatch ends", () => {
    always(({ before, event, decision: { dispatch, effects } }) => {
      if (!isHeld(before) && !isHeld(dispatch)) return;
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
        assert(dispatch.run?.stage === "publish" ? dispatch.state === "stuck" : hasEnded(dispatch.state));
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
      if (dispatch.state === "waiting" && !byItself && dispatch.reason !== "paused") {
        const request = dispatch.reason?.endsWith("_needed") ? "request" : "question";
        assert(said.includes(dispatch.reason === "approval_needed" ? "approval" : request));
      }
      if (dispatch.state === "stuck" && !undoesRound(turn)) assert(said.includes("escalate"));
    });
  });

  it("a superseded run changes nothing, but a worker that was cut short hands in its files", () => {
    always(({ before, event, decision }, past) => {
      if (!("runId" in event) || event.runId === before?.run?.id) return;
      const goesOn = ["run-started", "run-held", "run-progressed", "run-noticed"].includes(event.type);
      if (goesOn || event.runId !== before?.cutShort) {
        assert.equal(decision.dispatch, before);
        assert.deepEqual(decision.effects, []);
        return;
      }
      const cut = past.findLast((old) => old.before?.run?.stage === "step" && old.before.run.started)!;
      assert.equal(cut.before?.run?.id, event.runId);
      assert(cut.decision.dispatch?.state === "cancelled" || cut.decision.dispatch?.reason === "paused");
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
      const failed = event.type === "audit-finished" && !event.report.passed && !decision.ignored;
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
          { read: 6, step: 3, audit: 3, deliver: 6, watch: 6, publish: 6, recheck: 3 }[run.stage],
      );
      const lostNode = event.type === "run-started" && before.run.started;
      const earlier = before.run.failures.length;
      const leavesWatch = before.run.stage === "watch" && run.stage !== "watch";
      const replaced = hasEnded(before.state) && !("runId" in event) && run.id !== before.run.id;
      const unblocked =
        before.reason === "blocked_by" && event.type === "commanded" && run.id !== before.run.id;
      if (faultOf(turn) === "base_broken" || leavesWatch || replaced || unblocked)
        assert.equal(run.failures.length, 0);
      else if (event.type === "run-failed" || lostNode) assert.equal(run.failures.length, earlier + 1);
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
      // These only read, and an operator gets the answer from the door.
      if (event.via === "operator" && (event.verb === "status" || event.verb === "help")) return;
      if (sinceExpiry(past).some((old) => old.event === event && old.decision.dispatch)) {
        assert.equal(decision.ignored?.reason, "duplicate");
      }
    });
  });

  it("an accepted reply or review reaches every later worker, and the work does not rest at done before then", () => {
    always(({ before, event, decision }, past) => {
      const { dispatch } = decision;
      const workerStarts =
        event.type === "run-started" &&
        !before?.run?.started &&
        before?.run?.stage === "step" &&
        dispatch?.reason !== "loop_breaker";
      if (decision.ignored || !(workerStarts || event.type === "delivered")) return;
      if (!workerStarts && dispatch?.state !== "done") return;
      for (const { event: old, decision: then } of sinceExpiry(past)) {
        const reviews = old.type === "pull-inspected" && !then.ignored ? (old.feedback ?? []) : [];
        for (const { kind, remark } of reviews)
          if (kind === "review" && then.dispatch?.replies.some(({ id }) => id === remark.id))
            assert(dispatch?.task?.remarks.some(({ id }) => id === remark.id));
        if (old.type !== "commanded" || old.verb !== "reply" || then.ignored) continue;
        assert(dispatch?.task?.remarks.some(({ id, body }) => id === old.id && body === old.text));
      }
    });
  });

  it("feedback is kept when first seen, and starts no more rounds than the cap", () => {
    always((turn) => {
      const {
        before,
        event,
        decision: { dispatch, ignored },
      } = turn;
      if (event.type === "pull-inspected" && !ignored)
        for (const { kind, remark } of event.feedback ?? []) {
          if (before?.delivery?.heard.includes(remark.id)) assert(!startsRound(turn));
          else if (kind === "review") assert(dispatch?.replies.some(({ id }) => id === remark.id));
        }
      if (!startsRound(turn) || dispatch?.round.trigger !== "pull-request") return;
      const earlier = (before?.delivery ?? before?.beforeReply?.left?.delivery)?.followUps;
      assert.equal(dispatch.delivery?.followUps, earlier! + 1);
      assert(earlier! < WORLD.maxFollowUps);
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

  it("every result survives being stored", () => {
    always(({ before, decision: { dispatch } }) => {
      if (dispatch === before) return;
      assert.deepEqual(dispatchSchema.parse(JSON.parse(JSON.stringify(dispatch))), dispatch);
    });
  });
});
