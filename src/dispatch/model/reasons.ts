import { z } from "zod";
import { withdrawalSchema } from "./issue.js";

/** A stage could not finish, which says nothing about the quality of the work. */
export const faultSchema = z.enum([
  "task_unreadable",
  "task_rewritten",
  "repo_unreachable",
  "push_rejected",
  "branch_blocked",
  "base_broken",
  "worker_failed",
  "auditor_failed",
  "agent_credentials",
  "verdict_unreadable",
  "conflicts",
  "delivery_failed",
  "workflow_permission",
  "infrastructure",
]);
export type Fault = z.infer<typeof faultSchema>;

/** Why a dispatch is waiting, stuck or cancelled. These codes are public. */
export const reasonSchema = z.enum([
  "question",
  "ambiguous_repo",
  "approval_needed",
  "permission_needed",
  "confirmation_needed",
  "plan_approval",
  "step_blocked",
  "paused",
  "blocked_by",
  "agent_unavailable",
  "daily_budget",
  "budget_exhausted",
  "attempts_exhausted",
  "no_progress",
  "task_unsettled",
  "follow_ups_exhausted",
  "step_failed",
  "plan_unreadable",
  "blocked",
  "no_repo",
  "loop_breaker",
  "write_failed",
  "ci_failing",
  "merge_failed",
  "records_lost",
  "outage",
  ...faultSchema.options,
  "stopped",
  "answered",
  "abandoned",
  "split",
  "merged",
  "pull_request_closed",
  ...withdrawalSchema.options,
]);
export type Reason = z.infer<typeof reasonSchema>;

/** The kinds of problem, which decide who is pinged. These names are public too. */
export const causeSchema = z.enum(["work", "unclear", "credentials", "budget", "infrastructure"]);
export type Cause = z.infer<typeof causeSchema>;

const CAUSES: Record<Exclude<Cause, "infrastructure">, Reason[]> = {
  work: [
    "step_failed",
    "step_blocked",
    "plan_approval",
    "attempts_exhausted",
    "no_progress",
    "follow_ups_exhausted",
    "ci_failing",
    "merge_failed",
    "conflicts",
    "approval_needed",
    "permission_needed",
    "confirmation_needed",
  ],
  unclear: [
    "task_unsettled",
    "task_rewritten",
    "plan_unreadable",
    "question",
    "blocked",
    "ambiguous_repo",
    "blocked_by",
    "paused",
  ],
  credentials: [
    "agent_credentials",
    "workflow_permission",
    "task_unreadable",
    "repo_unreachable",
    "push_rejected",
    "delivery_failed",
  ],
  budget: ["daily_budget", "budget_exhausted", "loop_breaker"],
};

/** For the reason of a dispatch that is stuck or waiting. */
export function causeOf(reason: Reason): Cause {
  return (
    causeSchema.options.find((cause) => cause !== "infrastructure" && CAUSES[cause].includes(reason)) ??
    "infrastructure"
  );
}

/** How other people's commits can send finished work back. None of these costs an attempt. */
export const obstacleSchema = z.enum(["conflict", "base", "branch"]);
export type Obstacle = z.infer<typeof obstacleSchema>;

export const OBSTACLES: Record<Obstacle, string> = {
  conflict: "The work conflicted with other commits, and went back to the worker at no cost in attempts.",
  base: "The base was changed or force-pushed before the work was delivered, so it needed another audit.",
  branch: "The branch got other commits before the work was delivered, so it needed another audit.",
};
