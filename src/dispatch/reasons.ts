import { z } from "zod";
import { withdrawalSchema } from "./issue.js";

/** A stage could not finish, which says nothing about the quality of the work. */
export const faultSchema = z.enum([
  "task_unreadable",
  "repo_unreachable",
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
  "agent_unavailable",
  "daily_budget",
  "budget_exhausted",
  "attempts_exhausted",
  "blocked",
  "no_repo",
  "loop_breaker",
  "write_failed",
  ...faultSchema.options,
  "stopped",
  "answered",
  "merged",
  "pull_request_closed",
  ...withdrawalSchema.options,
]);
export type Reason = z.infer<typeof reasonSchema>;
