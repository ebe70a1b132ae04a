import { describe, expect, it } from "vitest";
import { eventForComment, type IncomingComment } from "../../src/dispatch/comments.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import { hasFinishedWorkWaiting, type WaitKind, waitOf, WAITS } from "../../src/dispatch/waits.js";
import * as make from "./builders.js";

const { commanded, dispatchIn } = make;
const heldFor = (reason: Parameters<typeof make.held>[0]) =>
  dispatchIn("working", make.turnedAway(), make.held(reason));
const ambiguous = make.taskRead({ route: { candidates: ["acme/api", "acme/web"] } });

/** A dispatch in each wait, and what approve, a reply and a plain retry do to it. */
const CASES: Record<WaitKind, [Dispatch, approve: string, reply: string, retry: string]> = {
  question: [dispatchIn("waiting"), "refused", "step", "step"],
  ambiguous_repo: [dispatchIn("dispatched", ambiguous), "refused", "read", "read"],
  confirmation_needed: [dispatchIn("confirming"), "read", "waits", "refused"],
  plan_approval: [dispatchIn("proposing"), "step", "step", "refused"],
  permission_needed: [dispatchIn("permitting"), "step", "step", "step"],
  approval_needed: [dispatchIn("approving"), "deliver", "new round", "new round"],
  paused: [dispatchIn("auditing", commanded("pause", { id: "paused" })), "refused", "waits", "audit"],
  step_blocked: [dispatchIn("halted"), "refused", "step", "refused"],
  base_broken: [dispatchIn("watching"), "refused", "step", "audit"],
  agent_credentials: [heldFor("agent_credentials"), "refused", "waits", "insists"],
  agent_unavailable: [heldFor("agent_unavailable"), "refused", "waits", "insists"],
  daily_budget: [heldFor("daily_budget"), "refused", "waits", "insists"],
  blocked_by: [dispatchIn("blocked"), "refused", "waits", "read"],
};

function resultOf(before: Dispatch, move: make.Move) {
  const { dispatch, ignored } = make.play(before, move);
  if (ignored) return "refused";
  if (dispatch!.round.number > before.round.number) return "new round";
  if (dispatch!.state !== "waiting") return dispatch!.run?.stage;
  return dispatch!.run?.insist ? "insists" : "waits";
}

function comment(changes: Partial<IncomingComment> = {}, at = make.LATER): IncomingComment {
  const { issue, by } = make.requested();
  return {
    act: { issue, by, at, issueText: null, session: null },
    remark: { id: "comment", author: by.name, body: " status " },
    instruction: null,
    onPullRequest: false,
    ...changes,
  };
}

it("has a case for every wait", () => {
  expect(Object.keys(CASES)).toEqual(Object.keys(WAITS));
});

describe.each(Object.entries(CASES))("waiting with %s", (kind, [dispatch, ...expected]) => {
  it("is derived from the dispatch", () => {
    expect(waitOf(dispatch)?.kind).toBe(kind);
  });

  it("takes approve, reply and retry", () => {
    const moves = [commanded("approve"), commanded("reply"), commanded("retry", { text: "" })];
    expect(moves.map((move) => resultOf(dispatch, move))).toEqual(expected);
  });

  it("takes a plain comment as the answer only to a question", () => {
    expect(eventForComment(dispatch, comment())).toMatchObject(
      ["question", "ambiguous_repo"].includes(kind)
        ? { type: "commanded", verb: "reply", text: "status" }
        : { type: "remarked" },
    );
  });
});

it("finds no wait in a stuck dispatch whose reason is also that of a wait", () => {
  expect(waitOf({ ...dispatchIn("stuck"), reason: "agent_credentials" })).toBeNull();
});

it("knows when the worker's part is finished", () => {
  const finished = Object.entries(CASES).filter(([, [dispatch]]) => hasFinishedWorkWaiting(dispatch));
  expect(finished.map(([kind]) => kind)).toEqual(["approval_needed", "paused", "base_broken"]);
  expect(hasFinishedWorkWaiting(dispatchIn("paused"))).toBe(false);
  expect(hasFinishedWorkWaiting(dispatchIn("watching", commanded("pause")))).toBe(true);
});

describe("a plain comment", () => {
  const asking = dispatchIn("waiting");

  it("is an aside if it was written before the question", () => {
    expect(eventForComment(asking, comment({}, asking.waitingSince - 1000))?.type).toBe("remarked");
  });

  it("is no event on a pull request, an ended dispatch or an issue without one", () => {
    expect(eventForComment(asking, comment({ onPullRequest: true }))).toBeNull();
    expect(eventForComment(dispatchIn("done"), comment())).toBeNull();
    expect(eventForComment(null, comment())).toBeNull();
  });
});

it("a command to the bot is not taken for the answer", () => {
  const stop = comment({ instruction: { verb: "stop", text: "" } });
  expect(eventForComment(dispatchIn("waiting"), stop)).toMatchObject({ verb: "stop" });
});
