import { describe, expect, it } from "vitest";
import * as make from "./builders.js";
import { commanded, dispatchIn, feedback, inspected, play, START, started } from "./builders.js";

const toAudit = [started, make.taskRead(), started, make.stepFinished(), started];
const toDone = [make.audited(true), started, make.delivered];

describe("commands", () => {
  it.each([
    ["working", "step"],
    ["auditing", "audit"],
    ["delivering", "deliver"],
    ["blocked", "read"],
  ] as const)("a pause while %s resumes at %s", (state, stage) => {
    expect(dispatchIn(state, commanded("pause"), commanded("resume")).run?.stage).toBe(stage);
  });

  it("a resumed worker waits for the files of the one that was cut short", () => {
    const { dispatch, effects } = play(dispatchIn("paused"), commanded("resume"));
    expect(effects.at(-1)).toMatchObject({ stage: "step", delayMs: 12_000 });
    expect(play(dispatch, { ...make.cutShort, runId: dispatch!.cutShort! })).toMatchObject({
      dispatch: { checkpoint: make.cutShort.checkpoint },
      effects: [{ stage: "step", delayMs: 0 }],
    });
  });

  it("published work stays stuck, and is marked until it passes", () => {
    const published = dispatchIn("publishing", make.published);
    expect(published).toMatchObject({ state: "stuck", delivery: { unpassed: true } });
    expect(play(published, commanded("retry"), ...toAudit, ...toDone).dispatch?.delivery).not.toHaveProperty(
      "unpassed",
    );
  });

  it("an ack from before the trouble does not silence it", () => {
    expect(dispatchIn("stuck", commanded("ack", { at: START })).acknowledged).toBe(false);
    expect(dispatchIn("stuck", commanded("ack")).acknowledged).toBe(true);
  });

  it("an old reply does not wake a tombstone", () => {
    expect(dispatchIn("done", make.expired, commanded("reply", { at: START })).state).toBe("done");
  });
});

describe("requests", () => {
  it.each([
    [commanded("approve"), { once: ["WebFetch"], always: [], refused: [] }],
    [commanded("approve", { text: "Always" }), { once: [], always: ["WebFetch"], refused: [] }],
    [commanded("reply"), { once: [], always: [], refused: ["WebFetch"] }],
    [commanded("reply", { at: START }), { once: [], always: [], refused: [] }],
  ])("for a tool are settled by what was said after them (%#)", (answer, permissions) => {
    expect(dispatchIn("permitting", answer)).toMatchObject({ state: "working", permissions });
  });

  it("for confirmation are made once", () => {
    expect(dispatchIn("confirming", commanded("approve"), started, make.needsConfirming).run?.stage).toBe(
      "step",
    );
  });
});

it("blocked work starts once its blocker has gone, or on retry", () => {
  expect(dispatchIn("blocked", make.taskRead()).run?.stage).toBe("step");
  expect(dispatchIn("blocked", commanded("retry"), started, make.blockedBy).run?.stage).toBe("step");
});

it("the same failed change twice in a row ends the round early", () => {
  const same = make.audited(false, { fingerprint: "same" });
  expect(dispatchIn("auditing", same, started, make.stepFinished(), same)).toMatchObject({
    reason: "no_progress",
    attempt: 2,
  });
});

describe("a pull request", () => {
  it("has its rounds capped even if each review comes during an audit", () => {
    const reviewed = (id: string) => [...toAudit, feedback("review", id), ...toDone];
    const capped = dispatchIn("done", feedback("review"), ...reviewed("second"), ...reviewed("third"));
    expect(capped).toMatchObject({ reason: "follow_ups_exhausted", round: { number: 3 } });
    const retried = play(capped, commanded("retry"), ...toAudit).dispatch;
    expect(retried?.task?.remarks.map(({ id }) => id)).toEqual(["review", "second", "third"]);
  });

  it("that was merged after a review gets no successor", () => {
    expect(
      dispatchIn("done", feedback("review"), started, make.taskRead({ pullState: "merged" })),
    ).toMatchObject({ reason: "merged", run: null });
  });

  it("leaves its failing CI behind when a new branch follows it", () => {
    const next = dispatchIn(
      "done",
      feedback("ci"),
      inspected({ state: "closed" }),
      commanded("retry"),
      ...toAudit,
    );
    expect(next.target?.branch).toMatch(/-2$/);
    expect(next.task?.remarks).toEqual([]);
  });

  it("has a person's push audited although a question came in between", () => {
    const asked = [commanded("reply"), started, make.taskRead(), started, make.stepFinished("answer")];
    expect(dispatchIn("done", make.pushed, ...asked, make.pushed).run?.stage).toBe("recheck");
  });

  it("that is closed leaves no checkpoint whose ref is deleted", () => {
    const { dispatch, effects } = play(
      dispatchIn("publishing"),
      make.published,
      inspected({ state: "closed" }),
    );
    expect(effects).toContainEqual(expect.objectContaining({ kind: "tidy", runCount: dispatch?.runCount }));
    expect(dispatch?.checkpoint).toBeNull();
  });
});
