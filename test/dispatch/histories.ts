import fc from "fast-check";
import { decide } from "../../src/dispatch/decide.js";
import type { Decision, DecisionContext } from "../../src/dispatch/decision.js";
import { type Dispatch, needsAgents, type Stage } from "../../src/dispatch/model/dispatch.js";
import { type Event, type Verb, VERBS } from "../../src/dispatch/model/events.js";
import { triggerSchema, withdrawalSchema } from "../../src/dispatch/model/issue.js";
import { isSettled, PLANNER } from "../../src/dispatch/model/steps.js";
import * as make from "./builders.js";

// A new event goes into `acts` if a person causes it, or into `OUTCOMES` if a run does.

/** Listed more than once where it leads on, so that histories get far. */
const OUTCOMES: Record<Stage, make.Move[]> = {
  read: [
    ...Array<make.Move>(8).fill(make.taskRead()),
    make.blockedBy,
    make.needsConfirming,
    make.taskRead({ route: { candidates: [] } }),
    make.taskRead({ route: { candidates: ["acme/api", "acme/web"] } }),
    make.taskRead({ issueState: { open: true, assigned: false, labelled: false } }),
  ],
  step: [
    ...Array<make.Move>(8).fill(make.stepFinished()),
    make.denied,
    make.progressed,
    make.tracked,
    make.noticed,
    make.stepFinished("failed"),
    make.stepFinished("question"),
    make.stepFinished("blocked"),
    make.stepFinished("answer"),
    make.stepFinished("answer"),
    make.baseBroken(),
    make.workflowRefused(),
  ],
  audit: [
    ...Array<make.Move>(3).fill(make.audited(true)),
    ...Array<make.Move>(2).fill(make.audited(false, { fingerprint: "same" })),
    make.needsApproval,
    ...Array<make.Move>(4).fill(make.audited(false)),
    make.overtaken,
    make.taskChanged,
    make.baseBroken(),
  ],
  deliver: [
    ...Array<make.Move>(6).fill(make.delivered),
    make.overtaken,
    make.workflowRefused(),
    { type: "pull-ended", state: "closed" },
  ],
  publish: [make.published, make.published, make.workflowRefused(), make.baseBroken()],
  recheck: [make.rechecked, make.rechecked, make.baseBroken()],
  split: [make.wasSplit],
  // This stage and the `merge` verb have their own histories, in merge-promises.test.ts.
  merge: [],
  watch: [make.baseWatched(true), make.baseWatched(false)],
};
const reader = { role: "researcher", readOnly: true, needs: [] };
const WORKFLOWS = [
  make.readsWorkflow(
    "a",
    { name: "b", retries: 1, retryDelayMs: 500 },
    { name: "c", role: null, run: "make" },
  ),
  make.readsWorkflow(
    { name: "a", ...reader, onError: "skip" },
    { name: "b", ...reader, onError: "continue" },
    { name: "c", needs: ["a", "b"] },
    { name: "d", needs: [] },
  ),
];
const PLANS = [...WORKFLOWS, make.readsPlan(), make.readsPlan(true), make.readsPlan(true)];
const STEERS = ["retry", "skip", "block", "reopen", "reroute"].flatMap((action) =>
  ["a", "b", "c"].map((name) => `${action} ${name} ${name === "a" ? "researcher" : "gpt"}`),
);
const MISHAPS = [
  make.failed(),
  make.failed(),
  make.failed(),
  make.failed(true),
  make.interrupted,
  make.deferred,
  make.cutShort,
  make.started,
  make.turnedAway(),
  make.keyRefused,
];
const HOLDS = [
  make.held(),
  make.held("agent_credentials"),
  make.held("daily_budget", "budget:today"),
  make.held("budget_exhausted"),
];
const RUN_EVENTS = [
  ...new Set([...Object.values(OUTCOMES).flat(), ...MISHAPS, ...HOLDS, make.stepSettled, make.batchFinished]),
];

const session = fc.constantFrom(null, null, "session");
const acts: fc.Arbitrary<(at: number, id: string) => make.Move>[] = [
  fc
    .record({ trigger: fc.constantFrom(...triggerSchema.options), session })
    .map((fields) => (at) => make.requested({ ...fields, at })),
  fc.constantFrom(...withdrawalSchema.options).map((cause) => (at) => make.withdrawn(cause, at)),
  fc
    .tuple(fc.constantFrom(...VERBS, "reply", "unknown"), fc.constantFrom("comment", "operator"), session)
    .map(
      ([verb, via, session]) =>
        (at, id) =>
          make.commanded(verb, { at, id, via, session }),
    ),
  fc
    .constantFrom<make.Move>(
      { type: "heartbeat" },
      { type: "blocker-closed" },
      { type: "status-doubted" },
      { type: "alerted", reason: "write_failed", detail: "It was refused.", cause: "write" },
    )
    .map((move) => () => move),
  fc.constantFrom("pause", "stop").map((verb) => (at, id) => make.commanded(verb, { at, id })),
  fc.constantFrom(...STEERS).map((text) => (at, id) => make.steered(text, { at, id })),
  fc.nat(99).map((n) => (at, id) => sighting(n, at, id)),
  fc.constant(() => make.edited),
  fc.constant((_at, id) => make.remarked(id)),
];

export interface Turn {
  before: Dispatch | null;
  event: Event;
  decision: Decision;
  /** Whether this very event has come before. */
  repeated: boolean;
}

type Next = (dispatch: Dispatch | null, past: Turn[], now: number) => make.Move;

function pick<T>(items: T[], index: number): T {
  return items[index % items.length]!;
}

function sighting(n: number, at: number, id: string): make.Move {
  const review = make.feedback("review", id, at);
  const ends = [make.inspected({ state: "merged" }), make.inspected({ state: "closed" })];
  return pick(
    [
      review,
      review,
      review,
      make.feedback("ci", id, at),
      make.feedback("conflict", id, at),
      make.inspected({ head: id }),
      ...ends,
    ],
    n,
  );
}

/** What is likely to come to a dispatch that has no run. */
function atRest(dispatch: Dispatch | null, n: number, now: number): make.Move {
  const say = (verb: Verb) => make.commanded(verb, { at: now, id: `${now}` });
  const choice = Math.floor(n / 100);
  if (dispatch?.cutShort && n % 2) return { ...make.cutShort, runId: dispatch.cutShort };
  if (dispatch?.reason === "paused") return say(pick(["resume", "resume", "retry", "reply"], choice));
  if (dispatch?.state === "stuck" && n % 4 === 0) return say("publish");
  if (dispatch?.delivery?.state === "open" && n % 3) return sighting(choice, now, `${now}`);
  if (n % 13 === 0) return { type: "expired", endedBefore: now };
  return choice % 2 ? make.requested({ at: now }) : say("reply");
}

/** What a run comes to where that depends on the steps, as it does in `src/stages`. */
function planOutcome(
  { run, requestedPlan, plan, checkpoint, delivery, steps }: Dispatch,
  n: number,
): make.Move | undefined {
  if (run?.stage === "read" && requestedPlan)
    return requestedPlan.workflow ? pick(WORKFLOWS, n) : make.readsPlan(n % 2 === 0, requestedPlan.split);
  if (run?.stage === "read")
    return !plan && !checkpoint && !delivery && n % 5 < 2 ? pick(PLANS, Math.floor(n / 5)) : undefined;
  if (run?.stage !== "step") return undefined;
  const running = steps.filter(({ status }) => status === "running");
  if (running[0]?.role === PLANNER) {
    const left = ["a", "b", "c"].filter(
      (name) => !steps.some((step) => step.name === name && isSettled(step)),
    );
    const unreadable = n % 7 === 0 || running[0].failures > 0;
    return unreadable
      ? make.stepFinished("failed")
      : n % 7 === 1
        ? make.stepFinished("question")
        : make.planned(make.specs(...left));
  }
  if (running.length === 0) return make.batchFinished;
  if (!running[0]?.readOnly || n % 5 === 0) return undefined;
  return {
    type: "step-settled",
    result: { step: pick(running, n).name, status: n % 3 ? "finished" : "failed", text: "Found it." },
  };
}

const index = fc.noBias(fc.nat(9999));
const progress = index.map((n): Next => (dispatch, _past, now) => {
  if (dispatch?.reason?.endsWith("_needed") && n % 4)
    return make.commanded("approve", { at: n % 4 === 1 ? now - 60_000 : now, id: `${now}` });
  const said = { at: now, id: `${now}` };
  if (dispatch?.reason === "plan_approval" && n % 4)
    return make.commanded(n % 5 ? "approve" : "split", { ...said, at: n % 4 === 1 ? now - 60_000 : now });
  if (dispatch?.plan && n % (dispatch.run ? 13 : 3) === 0)
    return make.steered(pick(STEERS, Math.floor(n / 39)), said);
  if (!dispatch?.run) return atRest(dispatch, n, now);
  if (dispatch.run.started && dispatch.run.stage === "audit" && dispatch.attempt > 1 && n % 3)
    return make.audited(false, n % 4 ? {} : { fingerprint: "same" });
  const outcome = dispatch.run.started && planOutcome(dispatch, n);
  if (outcome) return outcome;
  if (dispatch.run.started && dispatch.run.stage === "read" && dispatch.delivery && n % 11 === 0)
    return make.taskRead({ pullState: "merged" });
  if (
    dispatch.run.started &&
    dispatch.run.stage === "step" &&
    dispatch.beforeReply?.state === "done" &&
    n % 2
  )
    return make.stepFinished("answer");
  if (dispatch.run.started) return pick(OUTCOMES[dispatch.run.stage], n);
  return needsAgents(dispatch.run.stage) && n % 9 === 0 ? pick(HOLDS, n) : make.started;
});
const mishap = index.map(
  (n): Next =>
    () =>
      pick(MISHAPS, n),
);
const outOfTurn = index.map(
  (n): Next =>
    () =>
      pick(RUN_EVENTS, n),
);
const again = index.map(
  (n): Next =>
    (_dispatch, past) =>
      past.length ? pick(past, n).event : make.edited,
);
const act = fc.tuple(fc.oneof(...acts), fc.constantFrom(0, 0, 3000, 60_000)).map(
  ([build, delay]): Next =>
    (_dispatch, _past, now) =>
      build(now - delay, `${now}`),
);

function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

/** What `decide` is given is frozen, so that any write to it throws. */
function run(limits: Partial<DecisionContext>, plan: Next[]): Turn[] {
  const turns: Turn[] = [];
  for (const next of plan) {
    const now = make.START + turns.length * 2000;
    const before = deepFreeze(turns.at(-1)?.decision.dispatch ?? null);
    const event = deepFreeze(make.eventFor(before, next(before, turns, now)));
    const decision = decide(before, event, deepFreeze({ ...make.WORLD, ...limits, now }));
    turns.push({ before, event, decision, repeated: turns.some((turn) => turn.event === event) });
  }
  return turns;
}

/** Events that come late, twice, out of turn or never, on nodes that are sound or that keep failing. */
export const histories = fc.constantFrom(1, 1, 20).chain((trouble) => {
  const next = fc.oneof(
    { weight: 14, arbitrary: progress },
    { weight: 3, arbitrary: act },
    { weight: 3, arbitrary: again },
    { weight: 1, arbitrary: outOfTurn },
    { weight: trouble, arbitrary: mishap },
  );
  return fc
    .tuple(
      fc.record({
        maxAttempts: fc.constantFrom(1, 2, 3, 3),
        runsPerHour: fc.constantFrom(6, 1000, 1000, 1000),
      }),
      fc.array(next, { maxLength: 100, size: "max" }),
    )
    .map(([limits, plan]) => run({ ...limits, maxFollowUps: limits.maxAttempts - 1 }, plan));
});
