import type { Logger } from "pino";
import type { Agent } from "../agents/agent.js";
import type { Track } from "../common/track.js";
import type { Dispatch, Run } from "../dispatch/model/dispatch.js";
import type { Outcome, Progress } from "../dispatch/model/events.js";
import type { Exam } from "../dispatch/model/evidence.js";
import type { Issue } from "../dispatch/model/issue.js";
import type { RefusedHost } from "../dispatch/model/refused-hosts.js";
import type { Lesson } from "../store/lessons.js";
import type { StageDeps } from "./deps.js";
import type { TargetHeads } from "./remote/heads.js";

export interface StageContext {
  dispatch: Dispatch;
  run: Run;
  /** The worker of a step, or the auditors of an audit. */
  agents: Agent[];
  /** Aborts when the run is superseded, the lease is lost or the node shuts down. */
  signal: AbortSignal;
  /** Throws if the store says that the run is superseded. Call it just before an irreversible action. */
  confirmCurrent(): Promise<void>;
  /** The remote's branches, as they were fetched for this run. */
  heads(): Promise<TargetHeads>;
  /** Reports the run's progress. Never rejects. */
  tell(progress: Progress): Promise<void>;
  track: Track;
  /** Records a host that the gateway refused. It is posted on the issue with the run's outcome. */
  onRefused(this: void, refused: RefusedHost): void;
  /** Dispatches a sub-issue, once, on behalf of whoever dispatched this issue. */
  dispatchIssue(issue: Issue): Promise<void>;
  lessons(repo: string): Promise<Lesson[]>;
  /** Gives the exam for the dispatch's task, written on `base` if there is none yet. Unset without an examiner. */
  exam?: (dispatch: Dispatch, base: string) => Promise<Exam>;
  /** The exam that the audit used. Null if there was none. */
  storedExam(): Promise<Exam | null>;
  /** Whether unreviewed merging is suspended in a repo. */
  isSuspended(this: void, repo: string): Promise<boolean>;
  /** Applies the events on the issue and the pull request whose webhooks have not arrived. One may cancel this run. */
  applyMissedEvents(): Promise<void>;
  log: Logger;
}

export type StageRunner = (deps: StageDeps, context: StageContext) => Promise<Outcome>;
