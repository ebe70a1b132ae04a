import { causeOf, type Reason, reasonSchema } from "../../src/dispatch/model/reasons.js";
import { code, page, table } from "./markdown.js";

const STATES = ["waiting", "stuck", "cancelled", null] as const;

/** A reason without a state appears only in pings. */
const REASONS: Record<Reason, [state: (typeof STATES)[number], meaning: string]> = {
  question: ["waiting", "The worker asked something."],
  ambiguous_repo: ["waiting", "The issue matches several repositories equally well."],
  approval_needed: ["waiting", "The work passed, with a finding that a person must approve."],
  permission_needed: ["waiting", "The worker was denied a tool that a person may grant."],
  confirmation_needed: ["waiting", "A person must confirm before any work starts."],
  plan_approval: ["waiting", "A person must approve the plan."],
  step_blocked: ["waiting", "Nothing can run but a step that a person has blocked."],
  paused: ["waiting", "Someone gave the `pause` command."],
  blocked_by: ["waiting", "An open issue blocks this one."],
  base_broken: ["waiting", "The `setup` or a check fails on the base branch too."],
  agent_unavailable: [
    "waiting",
    "Every agent for a role is out of service: a quota, a rate limit or an outage.",
  ],
  agent_credentials: ["waiting", "No agent for a role has a working key."],
  daily_budget: ["waiting", "All dispatches together have reached `budgets.day`."],
  budget_exhausted: ["stuck", "The dispatch has reached `budgets.dispatch`."],
  attempts_exhausted: ["stuck", "Every attempt of the round failed its audit."],
  no_progress: ["stuck", "Two attempts in a row made the same change, or none, and had the same gaps."],
  task_unsettled: ["stuck", "The task changed too often in one round."],
  follow_ups_exhausted: [
    "stuck",
    "The pull request has used its `limits.followUps` rounds, and there is more feedback.",
  ],
  step_failed: ["stuck", "A step failed its last try."],
  plan_unreadable: ["stuck", "The planner gave no usable plan in three tries."],
  blocked: ["stuck", "The worker says that it cannot go on."],
  no_repo: ["stuck", "No configured repository matches the issue."],
  loop_breaker: ["stuck", "Agents have run `limits.runsPerHour` times on the issue within an hour."],
  write_failed: [null, "A comment or another write to the issue could not be made."],
  merge_failed: [null, "A queued pull request could not be merged. The work stays `done`."],
  ci_failing: [null, "A CI check still fails after its round. The work stays `done`."],
  outage: [null, "A tracker or a git remote has been down for a while. The work waits for it."],
  records_lost: [
    "stuck",
    "Redis was [lost or restored](reliability.md#when-redis-is-lost-or-restored), and the work cannot safely continue without a `retry`.",
  ],
  task_unreadable: ["stuck", "The issue could not be fetched from its tracker."],
  task_rewritten: [
    "stuck",
    "The text that an authorised person accepted is missing from the store, and an outsider may have changed the issue. Assign the bot again.",
  ],
  repo_unreachable: ["stuck", "The repository or its base branch could not be reached."],
  push_rejected: [
    "stuck",
    "The remote takes no push to `refs/countersign/`, or its rules reject the work. A push is tried before the worker starts, unless the node has made one in the last ten minutes.",
  ],
  branch_blocked: ["stuck", "Another branch, such as `countersign`, keeps git from creating the bot's."],
  workflow_permission: ["stuck", "GitHub refused a change to a workflow. The comment has the patch."],
  worker_failed: ["stuck", "The worker crashed, timed out, or left files that could not be committed."],
  auditor_failed: ["stuck", "The auditor crashed or timed out."],
  verdict_unreadable: ["stuck", "The auditor gave no verdict that follows the format."],
  conflicts: ["stuck", "Other people's commits moved the base or the branch too often in one round."],
  delivery_failed: ["stuck", "The work passed, but the push or the pull request failed."],
  infrastructure: ["stuck", "The service itself failed, as when nodes die during a run."],
  stopped: ["cancelled", "Someone gave the `stop` command."],
  abandoned: ["cancelled", "Someone gave the `abandon` command."],
  split: ["cancelled", "The plan has become sub-issues."],
  answered: ["cancelled", "A mention on an issue with no dispatch needed only an answer."],
  merged: ["cancelled", "The pull request was merged during a later round."],
  pull_request_closed: ["cancelled", "The pull request was closed unmerged during a later round."],
  unassigned: ["cancelled", "The bot was unassigned."],
  unlabelled: ["cancelled", "The label was removed."],
  closed: ["cancelled", "The issue was closed."],
};

export function reasonsPage(): string {
  const sections = STATES.flatMap((state) => {
    const rows = reasonSchema.options
      .filter((reason) => REASONS[reason][0] === state)
      .map((reason) => [
        code(reason),
        state === "cancelled" ? "none" : code(causeOf(reason)),
        REASONS[reason][1],
      ]);
    return [`## ${state ? code(state) : "Only in pings"}`, table(["Reason", "Cause", "Meaning"], rows)];
  });
  return page("Reasons", "scripts/docs/reasons.ts", [
    "A dispatch that is `waiting`, `stuck` or `cancelled` has one of these codes in `reason`, and a sentence in `detail`. " +
      "The cause decides [which channels are pinged](../operating.md#get-pinged).",
    ...sections,
  ]);
}
