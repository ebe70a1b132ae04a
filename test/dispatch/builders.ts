import { decide } from "../../src/dispatch/decide.js";
import type { Decision } from "../../src/dispatch/decision.js";
import type { AuditReport, Finding } from "../../src/dispatch/model/audit-report.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import type * as events from "../../src/dispatch/model/events.js";
import type { Issue, Withdrawal } from "../../src/dispatch/model/issue.js";
import { stepSpecSchema } from "../../src/dispatch/model/steps.js";
import { UNTRIAGED } from "../../src/dispatch/model/triage.js";

export const START = Date.UTC(2026, 0, 1);
export const LATER = START + 60_000;
export const WORLD = {
  now: START + 30_000,
  maxAttempts: 3,
  retryDelayMs: 1000,
  sweepMs: 300_000,
  runsPerHour: 1000,
  maxFollowUps: 2,
  mergesAutomatically: false,
  workflows: ["bugfix"],
  agents: ["gpt"],
  roles: {
    worker: { readOnly: false, sections: [] },
    researcher: { readOnly: true, sections: ["Findings"] },
  },
};

export const ISSUE: Issue = {
  tracker: "github",
  id: "I_12",
  identifier: "acme/api#12",
  title: "Totals include tax",
  url: "https://github.com/acme/api/issues/12",
};
const TEXT = { title: ISSUE.title, description: "Add the tax to each total." };
const CHECKPOINT = { ref: "refs/countersign/github-I/1", commit: "c".repeat(40) };
const ACT = {
  issue: ISSUE,
  by: { id: "1", name: "maintainer", mention: "@maintainer" },
  issueText: TEXT,
  session: null,
};

/** A run's event without its id goes to whichever run is current. */
export type Move = events.Event | events.Outcome | events.Progress | events.RunHeld | { type: "run-started" };

export const started: Move = { type: "run-started" };
export const overtaken: Move = { type: "overtaken", by: "conflict" };
export const interrupted: Move = { type: "run-interrupted" };
export const OUTAGE = { host: "GitHub", detail: "Waiting for GitHub to work again: 500" };
export const deferred: Move = { type: "run-deferred", outage: OUTAGE };
export const taskChanged: Move = {
  type: "task-changed",
  editedAt: 0,
  change: { text: { ...TEXT, description: "In euros." }, edited: [], deleted: [] },
};
export const delivered: Move = { type: "delivered", pullRequest: "https://github.com/acme/api/pull/13" };
export const edited = {
  type: "edited" as const,
  at: LATER,
  issueText: { ...TEXT, description: "Round once." },
};

export function requested(changes: Partial<events.Requested> = {}): events.Requested {
  return { ...ACT, type: "requested", trigger: "assignment", at: START, ...changes };
}

export function commanded(verb: events.Commanded["verb"], changes: Partial<events.Commanded> = {}): Move {
  const text = { reply: "Use euros.", workflow: "bugfix", step: "skip b" }[verb as string] ?? "";
  return { ...ACT, type: "commanded", verb, text, id: `new-${verb}`, via: "comment", at: LATER, ...changes };
}

export function withdrawn(cause: Withdrawal, at = LATER): Move {
  return { type: "withdrawn", cause, at };
}

export function taskRead(changes: Partial<events.TaskRead> = {}): Move {
  return {
    type: "task-read",
    editedAt: 0,
    issue: ISSUE,
    task: { ...TEXT, remarks: [] },
    issueState: { open: true, assigned: true, labelled: false },
    route: {
      target: { repo: "acme/api", baseBranch: "main", webUrl: "https://github.com/acme/api" },
      triage: UNTRIAGED,
    },
    ...changes,
  };
}

export function stepFinished(status: events.StepFinished["status"] = "finished", text = "Added tax."): Move {
  return { type: "step-finished", checkpoint: CHECKPOINT, status, text };
}

export function audited(passed: boolean, changes: Partial<AuditReport> = {}): Move {
  const report: AuditReport = {
    passed,
    commit: CHECKPOINT.commit,
    base: "b".repeat(40),
    gaps: passed ? [] : ["total([]) is NaN"],
    ...(!passed && { lessons: ["A sum of no items must be 0."] }),
    checks: [],
    proof: null,
    findings: [],
    auditors: ["auditor"],
    criteria: [],
    caveats: [],
    ...changes,
  };
  return { type: "audit-finished", checkpoint: CHECKPOINT, report };
}

export function failed(permanent = false, detail = "It crashed.", output = ""): Move {
  return { type: "run-failed", permanent, failure: { fault: "infrastructure", detail, output } };
}

export function baseBroken(detail = "The setup fails on the base.", output = ""): Move {
  const failure = { fault: "base_broken" as const, detail, output, base: "b".repeat(40) };
  return { type: "run-failed", permanent: true, failure };
}

export function workflowRefused(patch = "+on: push"): Move {
  const failure = {
    fault: "workflow_permission" as const,
    detail: "The push was refused.",
    output: "",
    patch,
  };
  return { type: "run-failed", permanent: true, failure, checkpoint: CHECKPOINT };
}

export function held(
  reason: events.RunHeld["reason"] = "agent_unavailable",
  pingOnce: string | null = null,
): Move {
  return { type: "run-held", reason, detail: "It cannot start yet.", pingOnce };
}

export function turnedAway(changes: Partial<events.AgentUnavailable> = {}): Move {
  const failure = { fault: "worker_failed" as const, detail: "The worker hit a rate limit.", output: "" };
  return { type: "agent-unavailable", failure, ...changes };
}

export const keyRefused = turnedAway({
  failure: { fault: "agent_credentials", detail: "The agent sonnet has no working key.", output: "" },
  alert: "auth:sonnet",
});

export function baseWatched(moved: boolean): Move {
  return { type: "base-watched", moved };
}

export function inspected(changes: Partial<events.PullInspected> = {}): Move {
  return { type: "pull-inspected", url: "https://github.com/acme/api/pull/13", state: "open", ...changes };
}

export function feedback(kind: events.Feedback["kind"], id: string = kind, at = LATER): Move {
  const remark = { id, author: "reviewer", body: "Round the total." };
  return inspected({ head: CHECKPOINT.commit, feedback: [{ kind, remark, at }] });
}

export const pushed = inspected({ head: "e".repeat(40) });
export const published: Move = {
  type: "published",
  commit: CHECKPOINT.commit,
  pullRequest: "https://github.com/acme/api/pull/13",
};
export const rechecked: Move = { type: "rechecked", summary: "It passed." };
export const tracked: Move = { type: "run-tracked", running: [{ label: "the setup", since: 0 }] };
export const progressed: Move = { type: "run-progressed", activity: { tool: "Edit", text: "total.ts" } };
export const noticed: Move = { type: "run-noticed", text: "The tax table is out of date." };
export const denied: Move = {
  type: "step-finished",
  checkpoint: CHECKPOINT,
  status: "finished",
  text: "I need the rates.",
  denied: ["WebFetch"],
};
export const blockedBy = taskRead({ blockers: ["acme/api#9"] });
export const needsConfirming = taskRead({
  route: { target: { repo: "acme/api", baseBranch: "main", webUrl: null }, triage: UNTRIAGED, confirm: true },
});

export function specs(...steps: (string | ({ name: string } & Record<string, unknown>))[]) {
  const full = steps.map((step) => (typeof step === "string" ? { name: step } : step));
  return full.map((step, index) =>
    stepSpecSchema.parse({
      needs: full
        .slice(0, index)
        .slice(-1)
        .map(({ name }) => name),
      ...step,
    }),
  );
}

export function readsWorkflow(...steps: Parameters<typeof specs>): Move {
  const plan = { workflow: "bugfix", why: "A label.", approval: false, split: false };
  return taskRead({ newPlan: { plan, steps: specs(...steps) } });
}

export function readsPlan(approval = false, split = false): Move {
  return taskRead({ newPlan: { plan: { workflow: null, why: "It is large.", approval, split } } });
}

export function planned(steps = specs("a", "b", "c"), workflow: string | null = null): Move {
  return {
    type: "step-finished",
    status: "finished",
    text: "It is large.",
    plan: { why: "It is large.", workflow, steps },
  };
}

export function steered(text: string, changes: Partial<events.Commanded> = {}): Move {
  return commanded("step", { text, id: text, ...changes });
}

export const stepSettled: Move = { type: "step-settled", result: { status: "finished", text: "Found it." } };
export const batchFinished: Move = { type: "batch-finished" };
export const wasSplit: Move = {
  type: "split",
  issues: [{ ...ISSUE, id: "I_14", identifier: "acme/api#14" }],
};

export const expired: Move = { type: "expired", endedBefore: LATER };

export function remarked(id = "aside"): Move {
  return { type: "remarked", remark: { id, author: "maintainer", body: "Finance wants this soon." } };
}

export function finding(changes: Partial<Finding> = {}): Finding {
  return {
    id: "F1",
    kind: "tests_removed",
    summary: "A test was removed.",
    needsPerson: true,
    approval: "pending",
    digest: "removal",
    hunks: "-test('rounds', rounds);",
    justified: true,
    note: null,
    ...changes,
  };
}

export const needsApproval = audited(true, { findings: [finding()] });

/** A run that was stopped, and saved its files. */
export const cutShort = {
  type: "run-interrupted" as const,
  checkpoint: { ref: "refs/countersign/github-I/2", commit: "d".repeat(40) },
};

export function eventFor(dispatch: Dispatch | null, move: Move): events.Event {
  switch (move.type) {
    case "pull-inspected":
    case "merge-announced":
    case "alerted":
    case "status-doubted":
    case "heartbeat":
    case "blocker-closed":
    case "expired":
    case "requested":
    case "commanded":
    case "withdrawn":
    case "edited":
    case "remarked":
      return move;
    default:
      return { runId: dispatch?.run?.id ?? "none", ...move };
  }
}

/** The decision on the last move. */
export function play(from: Dispatch | null, ...moves: Move[]): Decision {
  return moves.reduce<Decision>(({ dispatch }, move) => decide(dispatch, eventFor(dispatch, move), WORLD), {
    dispatch: from,
    effects: [],
  });
}

const toWork = [requested(), started, taskRead(), started];
const toProposal = [requested(), started, readsPlan(true), started, planned()];
const toStepping = [
  ...toProposal,
  commanded("approve", { id: "approved" }),
  started,
  stepFinished(),
  started,
];
const toAudit = [...toWork, stepFinished(), started];

/**
 * The events that lead to each state. Besides the states themselves:
 * - `delivering` is `auditing` after a pass, and `waiting` is an open question.
 * - `approving`, `watching`, `held`, `paused`, `blocked`, `permitting` and `confirming` wait for an approval, a broken
 *   base, an agent, `resume`, another issue, a tool and a confirmation.
 * - `proposing`, `stepping`, `halted` and `splitting` have a plan that waits for approval, runs its second step, has
 *   that step blocked, or is being filed as sub-issues.
 * - `publishing` is `stuck` with a `publish` run, and `rechecking` is `done` with a `recheck` run.
 */
export const WAYS = {
  dispatched: [requested(), started],
  working: toWork,
  auditing: toAudit,
  delivering: [...toAudit, audited(true), started],
  rework: [...toAudit, audited(false)],
  waiting: [...toWork, stepFinished("question", "Which currency?")],
  approving: [...toAudit, needsApproval],
  watching: [...toAudit, baseBroken(), started],
  held: [...toWork, turnedAway(), held()],
  paused: [...toWork, commanded("pause", { id: "paused" })],
  blocked: [requested(), started, blockedBy, started],
  permitting: [...toWork, denied],
  confirming: [requested(), started, needsConfirming],
  proposing: toProposal,
  stepping: toStepping,
  halted: [...toStepping, steered("block b")],
  splitting: [...toProposal, commanded("split", { id: "split" }), started],
  done: [...toAudit, audited(true), started, delivered],
  stuck: [...toWork, stepFinished("blocked", "The tests contradict the issue.")],
  publishing: [...toWork, stepFinished("blocked"), commanded("publish", { id: "published" }), started],
  rechecking: [...toAudit, audited(true), started, delivered, inspected({ head: "f".repeat(40) }), started],
  cancelled: [...toWork, withdrawn("unassigned", WORLD.now)],
} satisfies Record<Dispatch["state"], Move[]> & Record<string, Move[]>;

export function dispatchIn(state: keyof typeof WAYS, ...more: Move[]): Dispatch {
  return play(null, ...WAYS[state], ...more).dispatch!;
}
