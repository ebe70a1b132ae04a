import type { Usage } from "./usage.js";

/** What any agent is doing, in the same terms for all of them. */
export type AgentEvent =
  /** Sent as soon as the id is known, so that a killed run can be resumed too. */
  | { type: "session"; id: string }
  /** A whole message or line, never a fragment, so that a secret is not split between two events. */
  | { type: "text"; text: string }
  | { type: "tool"; name: string; input: string }
  | { type: "tool-result"; text: string; failed: boolean }
  /** The total of this run so far. Each replaces the one before. */
  | { type: "usage"; usage: Usage };

export interface AgentFailure {
  /** `silence` was stopped by the silence limit, `timeout` by the run limit, and `budget` by `budgetUsd`. */
  kind:
    "auth" | "quota" | "rate-limit" | "outage" | "crash" | "timeout" | "silence" | "budget" | "lost-session";
  /** Completes a sentence about the agent, such as "exited with code 3". */
  summary: string;
  /** The end of the agent's output. */
  output: string;
  /** When a quota or rate limit ends, in epoch milliseconds, where the agent tells. */
  resetAt?: number;
}
