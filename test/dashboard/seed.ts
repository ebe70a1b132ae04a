import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { decide } from "../../src/dispatch/decide.js";
import { dispatchIdOf } from "../../src/dispatch/model/dispatch.js";
import type { Issue } from "../../src/dispatch/model/issue.js";
import { historyOf } from "../../src/engine/history.js";
import { journalOf } from "../../src/engine/journal.js";
import { commit } from "../../src/store/dispatches/commit.js";
import { loadDispatch } from "../../src/store/dispatches/queries.js";
import {
  eventFor,
  ISSUE,
  type Move,
  requested,
  START,
  started,
  taskRead,
  WORLD,
} from "../dispatch/builders.js";

export function issueNumber(number: number, title: string, changes: Partial<Issue> = {}): Issue {
  return { ...ISSUE, id: `I${number}`, identifier: `acme/api#${number}`, title, ...changes };
}

/** Takes a dispatch through the real decisions and commits, with no job or write, so that it stays as it is left. */
export async function store(redis: Redis, issue: Issue, moves: Move[], { at = START, paceMs = 1000 } = {}) {
  const dispatchId = dispatchIdOf(issue);
  let basis = await loadDispatch(redis, dispatchId);
  const opening =
    basis.dispatch || moves[0]?.type === "pull-read"
      ? []
      : [requested({ issue, at }), ...(moves[0]?.type === "task-read" ? [] : [taskRead()])];
  const task = { title: issue.title, description: "", remarks: [] };

  async function apply(move: Move, now: number) {
    const event = eventFor(basis.dispatch, move.type === "task-read" ? { ...move, issue, task } : move);
    const decision = decide(basis.dispatch, event, { ...WORLD, now });
    if (decision.ignored) throw new Error(`${move.type}: ${decision.ignored.detail}`);
    const { dispatch } = decision;
    const journal = journalOf({ before: basis.dispatch, event, decision, writes: [], now });
    const history = historyOf(event, decision, now);
    await commit(redis, {
      dispatchId,
      eventId: randomUUID(),
      basis,
      dispatch,
      history,
      journal,
      writes: [],
      jobs: [],
      now,
    });
    basis = { version: basis.version + 1, dispatch };
  }

  for (const [index, move] of [...opening, ...moves].entries()) {
    const now = at + index * paceMs;
    if (basis.dispatch?.run?.started === false && move !== started && move.type !== "run-held")
      await apply(started, now - paceMs);
    await apply(move, now);
  }
  return basis.dispatch!;
}
