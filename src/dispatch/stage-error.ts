import type { AgentFailure } from "./model/agent-run.js";
import type { Checkpoint } from "./model/audit-report.js";
import type { Failure } from "./model/dispatch.js";
import type { Fault } from "./model/reasons.js";

/** A stage could not finish, for a known fault. */
export class StageError extends Error {
  override name = "StageError";

  constructor(
    readonly failure: Failure,
    readonly extra: {
      permanent?: boolean;
      /** The underlying error. Without `permanent`, it decides whether another run can help. */
      cause?: unknown;
      checkpoint?: Checkpoint;
      agent?: { name: string; failure: AgentFailure["kind"] };
    } = {},
  ) {
    super(failure.detail, { cause: extra.cause });
  }
}

export function agentError(
  role: "worker" | "auditor",
  { name }: { name: string },
  failure: AgentFailure,
  checkpoint?: Checkpoint,
): StageError {
  const refused = failure.kind === "auth";
  const fault: Fault = refused ? "agent_credentials" : `${role}_failed`;
  const rejected = refused || ["quota", "rate-limit", "outage"].includes(failure.kind);
  const detail = rejected ? `The agent ${name} ${failure.summary}.` : `The ${role} ${failure.summary}.`;
  return new StageError(
    { fault, detail, output: failure.output },
    { permanent: refused, checkpoint, agent: { name, failure: failure.kind } },
  );
}
