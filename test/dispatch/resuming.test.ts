import { describe, expect, it } from "vitest";
import { decide } from "../../src/dispatch/decide.js";
import { changeOf, onIssue } from "../../src/dispatch/model/task-changes.js";
import * as make from "./builders.js";

const { dispatchIn, play, started } = make;
const times = (count: number, ...moves: make.Move[]) => Array.from({ length: count }, () => moves).flat();

describe("an outage", () => {
  function waitedOut(outage: object, tries: number) {
    let dispatch = dispatchIn("delivering");
    let now = make.WORLD.now;
    const effects = [];
    for (let count = 0; count < tries; count += 1) {
      const event = make.eventFor(dispatch, { type: "run-deferred", outage: { ...make.OUTAGE, ...outage } });
      const decision = decide(dispatch, event, { ...make.WORLD, now });
      dispatch = decision.dispatch!;
      effects.push(...decision.effects);
      now += decision.effects.find((effect) => effect.kind === "run")!.delayMs;
    }
    return { dispatch, effects };
  }

  it("is waited out for days, at a bounded rate, with one ping and one change of status", () => {
    const { dispatch, effects } = waitedOut({}, 10_000);
    expect(dispatch).toMatchObject({ state: "auditing", run: { stage: "deliver", failures: [] } });
    expect(effects.filter(({ kind }) => kind !== "run").map(({ kind }) => kind)).toEqual([
      "show-status",
      "alert",
    ]);
    expect(effects.at(-1)).toMatchObject({ delayMs: 30_000 });
  });

  it("that is a rate limit pings only when it outlasts any that a tracker has", () => {
    const pings = (tries: number) =>
      waitedOut({ retryAfterMs: 60_000 }, tries).effects.filter(({ kind }) => kind === "alert");
    expect([pings(100).length, pings(200).length]).toEqual([0, 1]);
  });

  it("is tried again at once on retry", () => {
    expect(play(dispatchIn("delivering", make.deferred), make.commanded("retry")).effects).toContainEqual(
      expect.objectContaining({ kind: "run", stage: "deliver", delayMs: 0 }),
    );
  });
});

describe("every kind of rerun has a bound:", () => {
  it("shutdowns", () => {
    expect(dispatchIn("working", ...times(20, make.interrupted, started)).state).toBe("working");
    expect(dispatchIn("working", ...times(21, make.interrupted, started))).toMatchObject({
      state: "stuck",
      reason: "infrastructure",
    });
  });

  it("lapsed leases", () => {
    const failure = { fault: "infrastructure" as const, detail: "The lease lapsed.", output: "", lost: true };
    const lapse: make.Move = { type: "run-failed", failure, permanent: false };
    expect(dispatchIn("auditing", ...times(9, lapse, started)).state).toBe("auditing");
    expect(dispatchIn("auditing", ...times(10, lapse, started))).toMatchObject({
      state: "stuck",
      attempt: 1,
    });
  });

  it("changes to the task", () => {
    const again = [make.taskChanged, started, make.stepFinished(), started];
    expect(dispatchIn("auditing", ...times(5, ...again))).toMatchObject({ state: "auditing", attempt: 1 });
    expect(dispatchIn("auditing", ...times(6, ...again))).toMatchObject({
      state: "stuck",
      reason: "task_unsettled",
    });
  });
});

it("a step that is only a command neither counts as an agent's run nor trips the breaker", () => {
  const command = (name: string) => ({ name, role: null, run: "make" });
  const moves = [
    make.requested(),
    started,
    make.readsWorkflow("a", command("b"), command("c")),
    ...times(3, started, make.stepFinished()),
  ];
  let dispatch = null;
  for (const move of moves)
    ({ dispatch } = decide(dispatch, make.eventFor(dispatch, move), { ...make.WORLD, runsPerHour: 1 }));
  expect(dispatch).toMatchObject({ state: "auditing", recentRuns: [make.WORLD.now] });
});

it("an approval does not deliver work whose task was edited while it waited", () => {
  const { dispatch, effects } = play(dispatchIn("approving"), make.edited, make.commanded("approve"));
  expect(dispatch).toMatchObject({ state: "working", attempt: 1, audit: null });
  expect(effects).not.toContainEqual(expect.objectContaining({ comment: "verdict" }));
});

it("a task is the same whatever its line ends and ticks", () => {
  const task = (description: string, body: string) => ({
    title: "Prices",
    description,
    remarks: [onIssue({ id: "1", author: "a", body })],
  });
  const known = task("- [ ] Dollars\n- [ ] Cents", "Round up.");
  expect(changeOf(known, task("- [x] Dollars \r\n- [ ] Cents\r\n", "Round up.\r\n"))).toBeNull();
  expect(changeOf(known, task("- [ ] Euros\n- [ ] Cents", "Round up."))).not.toBeNull();
  expect(changeOf(known, task(known.description, "Round down."))?.edited).toHaveLength(1);
});
