import type { Logger } from "pino";
import type { Agent, AgentFailure } from "../agents/agent.js";
import type { Checkpoint } from "../dispatch/model/audit-report.js";
import type { Dispatch, Failure, Run, Target } from "../dispatch/model/dispatch.js";
import type { Outcome, Progress } from "../dispatch/model/events.js";
import type { Issue, Task } from "../dispatch/model/issue.js";
import type { Fault } from "../dispatch/model/reasons.js";
import type { RefusedHost } from "../dispatch/model/refused-hosts.js";
import type { Lesson } from "../store/lessons.js";
import type { TargetHeads } from "./heads.js";
import type { StageDeps } from "./deps.js";

export interface StageContext {
  dispatch: Dispatch;
  run: Run;
  /** The worker of a step, or the auditors of an audit. */
  agents: Agent[];
  /** Aborts when the run is superseded, the lease is lost or the node shuts down. */
  signal: AbortSignal;
  /** Asks the store, for the moment before something that cannot be undone. Throws if the run is superseded. */
  confirmCurrent(): Promise<void>;
  /** The remote's branches, as they were fetched for this run. */
  heads(): Promise<TargetHeads>;
  /** Passes on word of the run while it goes on. It never rejects. */
  tell(progress: Progress): Promise<void>;
  /** Notes a host that one of the run's processes was refused. It goes to the issue with the run's outcome. */
  onRefused(this: void, refused: RefusedHost): void;
  /** Dispatches an issue that this one has filed, once, in the name of whoever dispatched this one. */
  dispatchIssue(issue: Issue): Promise<void>;
  lessons(repo: string): Promise<Lesson[]>;
  log: Logger;
}

export type StageRunner = (deps: StageDeps, context: StageContext) => Promise<Outcome>;

/** A stage could not finish, for a cause that has a name. */
export class StageError extends Error {
  override name = "StageError";

  constructor(
    readonly failure: Failure,
    readonly extra: {
      permanent?: boolean;
      /** What the outside world said. Without `permanent`, it decides whether another run can help. */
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
  { name }: Agent,
  failure: AgentFailure,
  checkpoint?: Checkpoint,
): StageError {
  const refused = failure.kind === "auth";
  const fault: Fault = refused ? "agent_credentials" : `${role}_failed`;
  const turnedAway = refused || ["quota", "rate-limit", "outage"].includes(failure.kind);
  const detail = turnedAway ? `The agent ${name} ${failure.summary}.` : `The ${role} ${failure.summary}.`;
  return new StageError(
    { fault, detail, output: failure.output },
    { permanent: refused, checkpoint, agent: { name, failure: failure.kind } },
  );
}

/** Every stage after the first starts from these. */
export function assignmentOf({ id, task, target }: Dispatch): { task: Task; target: Target } {
  if (!task || !target) throw new Error(`Dispatch ${id} reached a later stage without having been read.`);
  return { task, target };
}
