import type { Dispatch } from "../dispatch/model/dispatch.js";
import type { Reason } from "../dispatch/model/reasons.js";

const RETRY = "comment `/countersign retry`";

const NEXT_STEPS: Record<Reason, string> = {
  question: "Answer in a comment on the issue.",
  ambiguous_repo: "Answer with the repository's full name, in a comment on the issue.",
  attempts_exhausted: `Read the gaps, then ${RETRY}, followed by any guidance for the worker.`,
  no_progress: `Read the gaps, then ${RETRY}, followed by guidance on how to close them.`,
  task_rewritten: "Read the issue as it is now. If that is what you want, assign the bot again.",
  task_unsettled: `Once the issue has stopped changing, ${RETRY}.`,
  follow_ups_exhausted: `Find out why the pull request keeps needing more work. To let the worker continue, ${RETRY}.`,
  merge_failed:
    "Remove the cause, then comment `/countersign merge` on the pull request, or merge it by hand.",
  ci_failing: `Do what the check asks for, or run it again. To have the worker try again, ${RETRY}, followed by guidance. To have the bot disregard a check, add it to \`pullRequests.ignoreChecks\`.`,
  merging_suspended:
    "To allow unreviewed merging again, comment `/countersign merge` on the merged pull request, or run `countersign merge` on this issue.",
  permission_needed:
    "Comment `/countersign approve` to allow it for one run, or `/countersign approve always` for this issue. To refuse, reply to the bot.",
  confirmation_needed: "Comment `/countersign approve` to start, or `/countersign stop`.",
  plan_approval: "Comment `/countersign approve` to start, or reply to the bot to have the plan revised.",
  step_blocked: "Comment `/countersign step reopen STEP` to let it run, or `/countersign step skip STEP`.",
  step_failed:
    "Comment `/countersign step retry STEP`, followed by any guidance, or `/countersign step skip STEP`.",
  plan_unreadable: `Check that the planner follows the format, then ${RETRY}. To work without a plan, comment \`/countersign abandon\` first.`,
  abandoned: `To have one worker finish from here, ${RETRY}. For a new plan, comment \`/countersign plan\`.`,
  split: "Follow the sub-issues. Each starts once those that block it are closed.",
  paused: "To continue, comment `/countersign resume`.",
  blocked_by: `The work starts by itself once that is closed. To start it now, ${RETRY}.`,
  blocked: `Resolve what blocks the worker, then ${RETRY}, followed by your decision.`,
  no_repo: `Add the repository, or a route to it, under \`repos\` in countersign.yaml. Then ${RETRY}.`,
  task_unreadable: `Check that the bot's credentials can read this issue, then ${RETRY}.`,
  repo_unreachable: `Check the repository's \`url\` and the bot's access to it, then ${RETRY}.`,
  base_broken: `Repair the base branch, and the work resumes by itself. If the cause lies elsewhere, such as in the config, fix that and ${RETRY}.`,
  approval_needed:
    "Read the change, then comment `/countersign approve`. To turn it down, reply to the bot with what to change.",
  workflow_permission: `Apply the patch by hand, or give the bot the \`workflows\` permission and ${RETRY}.`,
  answered: "To ask for a change, assign the bot or mention it again.",
  worker_failed: `Fix what makes the worker fail, or raise the limit that it hit, such as \`limits.run\` for a timeout. Then ${RETRY}.`,
  auditor_failed: `Fix what makes the auditor fail, or raise the limit that it hit, such as \`limits.run\` for a timeout. Then ${RETRY}.`,
  agent_credentials: `Give the agent a working key, and its work resumes. To try the same key again, ${RETRY}.`,
  agent_unavailable: `No action is needed. To try sooner, ${RETRY}.`,
  daily_budget: "The work resumes at midnight UTC, or when `budgets.day` is raised.",
  budget_exhausted: `Raise \`budgets.dispatch\`, then ${RETRY}.`,
  verdict_unreadable: `Check that the auditor follows the verdict format, or choose another. Then ${RETRY}.`,
  conflicts: `Once the branches have stopped changing, ${RETRY}.`,
  delivery_failed: `Fix the error from the remote or the code host, then ${RETRY}. Work that has passed is delivered without running an agent again.`,
  push_rejected: `Fix the error from the remote. The bot must be able to push to \`refs/countersign/*\`. Then ${RETRY}.`,
  branch_blocked: `Rename or delete that branch, then ${RETRY}.`,
  outage: "The work resumes by itself once the request succeeds. If the cause is not an outage, fix it.",
  infrastructure: `Have the service's operator look at its log, then ${RETRY}.`,
  loop_breaker: `Stop whatever keeps triggering the bot. After an hour, ${RETRY}; the operator's \`countersign retry\` works at once.`,
  records_lost: `If the issue's text has changed, read it, and assign the bot or add the label again. Otherwise ${RETRY}. The work so far is kept.`,
  write_failed:
    "Fix the cause, then run `countersign resend` on the issue, or comment `/countersign resend`.",
  merged: "For further changes, mention the bot. That work gets a new branch.",
  pull_request_closed: `To start again on a new branch, ${RETRY}.`,
  audit_failed: "Close the gaps and push. If no audit starts by itself, comment `/countersign audit`.",
  audit_needed: "To have the current commit audited, comment `/countersign audit`.",
  stopped: `To continue, ${RETRY}.`,
  unassigned: "To continue, assign the bot again.",
  unlabelled: "To continue, add the label again.",
  closed: `To continue, reopen the issue and ${RETRY}.`,
};

/** Where the advice differs for someone else's pull request, which has no worker. */
const FOR_PULL_AUDITS: Partial<Record<Reason, string>> = {
  approval_needed:
    "Read the change, then comment `/countersign approve`. To turn it down, comment `/countersign stop`.",
  merged: "No action is needed.",
  pull_request_closed: "To have it audited, reopen it and comment `/countersign audit`.",
};

/** The one thing for a person to do. */
export function nextStep(reason: Reason, { pullAudit }: Pick<Dispatch, "pullAudit"> = {}): string {
  return (pullAudit && FOR_PULL_AUDITS[reason]) ?? NEXT_STEPS[reason];
}
