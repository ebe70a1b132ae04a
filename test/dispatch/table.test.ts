import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { causeOf, reasonSchema } from "../../src/dispatch/model/reasons.js";
import { stateSchema } from "../../src/dispatch/model/states.js";
import * as make from "./builders.js";

const fixture = readFileSync(new URL("states.md", import.meta.url), "utf8");

const EVENTS: Record<string, make.Move> = {
  request: make.requested({ at: make.LATER }),
  withdrawal: make.withdrawn("closed"),
  edit: make.edited,
  aside: make.remarked(),
  retry: make.commanded("retry"),
  reply: make.commanded("reply"),
  stop: make.commanded("stop"),
  approve: make.commanded("approve"),
  pause: make.commanded("pause"),
  resume: make.commanded("resume"),
  publish: make.commanded("publish"),
  ack: make.commanded("ack"),
  status: make.commanded("status"),
  help: make.commanded("help"),
  resend: make.commanded("resend"),
  plan: make.commanded("plan"),
  workflow: make.commanded("workflow"),
  "step skip": make.commanded("step"),
  split: make.commanded("split"),
  abandon: make.commanded("abandon"),
  "unknown command": make.commanded("unknown"),
  "run started": make.started,
  "run held": make.held(),
  "budget spent": make.held("budget_exhausted"),
  "agent unavailable": make.turnedAway(),
  "run interrupted": make.interrupted,
  outage: make.deferred,
  "run failed": make.failed(),
  "run failed for good": make.failed(true),
  "task read": make.taskRead(),
  "step finished": make.stepFinished(),
  "step failed": make.stepFinished("failed"),
  "reader finished": make.stepSettled,
  "readers finished": make.batchFinished,
  "sub-issues filed": make.wasSplit,
  "worker asks": make.stepFinished("question"),
  "worker blocked": make.stepFinished("blocked"),
  "worker answers": make.stepFinished("answer"),
  "audit passed": make.audited(true),
  "approval needed": make.needsApproval,
  "audit failed": make.audited(false),
  overtaken: make.overtaken,
  "task changed": make.taskChanged,
  delivered: make.delivered,
  "base moved": make.baseWatched(true),
  "base unmoved": make.baseWatched(false),
  "issue blocked": make.blockedBy,
  "blocker closed": { type: "blocker-closed" },
  "confirmation needed": make.needsConfirming,
  "tool denied": make.denied,
  progress: make.progressed,
  notice: make.noticed,
  published: make.published,
  rechecked: make.rechecked,
  review: make.feedback("review"),
  "failing CI": make.feedback("ci"),
  "person pushes": make.pushed,
  "pull request closed": make.inspected({ state: "closed" }),
  "pull request merged": make.inspected({ state: "merged" }),
  expired: make.expired,
};

function tableUnder(heading: string) {
  const section = fixture.split(/^## /m).find((text) => text.startsWith(`${heading}\n`))!;
  const [head, , ...rows] = /(^\|.*\n)+/m
    .exec(section)![0]
    .trim()
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.replaceAll("`", "").trim()),
    );
  return { head: head!, rows };
}

function cellFor(way: make.Move[], move: make.Move) {
  // A run starts once. A second start is a lost node, which has a test of its own. Holds come before the start.
  const beforeStart = move === make.started || move.type === "run-held";
  const moves = beforeStart && way.at(-1) === make.started ? way.slice(0, -1) : way;
  const before = make.play(null, ...moves).dispatch;
  const { dispatch, ignored } = make.play(before, move);
  if (ignored) {
    assert.deepEqual([dispatch?.state, dispatch?.run], [before?.state, before?.run]);
    return ignored.reason === "superseded" ? "–" : `_${ignored.reason}_`;
  }
  if (!dispatch) return "stays";
  const run = dispatch.run && dispatch.run.id !== before?.run?.id ? dispatch.run.stage : null;
  return [dispatch.state === before?.state ? "stays" : dispatch.state, run].filter(Boolean).join(" + ");
}

describe("every pair of state and event", () => {
  const { head, rows } = tableUnder("Events");
  const ways: Record<string, make.Move[]> = { none: [], ...make.WAYS };

  it("is in the table", () => {
    expect(head.slice(1)).toEqual(Object.keys(ways));
    expect(rows.map(([event]) => event)).toEqual(Object.keys(EVENTS));
  });

  it.each(rows)("%s does what the table says", (event, ...cells) => {
    const actual = Object.values(ways).map((way) => cellFor(way, EVENTS[event]!));
    expect(actual).toEqual(cells.map((cell) => cell.replaceAll("\\", "").replaceAll("*", "_")));
  });

  it.each(stateSchema.options)("starts from a dispatch that really is %s", (state) => {
    expect(make.dispatchIn(state).state).toBe(state);
  });
});

it("every reason code has the cause that the table gives it", () => {
  const { rows } = tableUnder("Reasons");
  expect(rows.map(([code]) => code!).toSorted()).toEqual(reasonSchema.options.toSorted());
  for (const [code, state, cause] of rows)
    expect(cause).toBe(state === "cancelled" ? "–" : causeOf(reasonSchema.parse(code)));
});
