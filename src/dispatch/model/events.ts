import type { Running } from "../../common/track.js";
import type { AuditReport, Checkpoint, Diff } from "./audit-report.js";
import type { Reply } from "./conversation.js";
import type { Activity, Delivery, Failure, Proposal, Target } from "./dispatch.js";
import type { CiFailure } from "./failing-checks.js";
import type {
  CommentLink,
  Issue,
  IssueText,
  OutsiderComment,
  Person,
  Task,
  TaskComment,
  Trigger,
  Withdrawal,
} from "./issue.js";
import type { Memo } from "./memo.js";
import type { MergeConditions, MergeRunResult, SeenMerge } from "./merge.js";
import type { PullReading } from "./pull-audit.js";
import type { Obstacle } from "./reasons.js";
import type { RefusedHost } from "./refused-hosts.js";
import type { ReviewSeen, ThreadReply } from "./reviews.js";
import type { Plan, Step, StepSpec } from "./steps.js";
import type { TaskChange } from "./task-changes.js";
import type { Triage } from "./triage.js";
import type { Spend } from "./usage.js";
import type { WatchEvent } from "./watched-merges.js";

export const VERBS = [
  "retry",
  "stop",
  "pause",
  "resume",
  "approve",
  "publish",
  "merge",
  "ack",
  "reply",
  "include",
  "audit",
  "resend",
  "plan",
  "workflow",
  "step",
  "split",
  "abandon",
  "status",
  "help",
] as const;
export type Verb = (typeof VERBS)[number];

/** Something that an authorised person did. */
export interface UserAction {
  issue: Issue;
  by: Person;
  at: number;
  /** The issue's text as they saw it. */
  issueText: IssueText | null;
  session: string | null;
  guidance?: string;
}

export interface Requested extends UserAction {
  type: "requested";
  trigger: Trigger;
}

export interface Commanded extends UserAction {
  type: "commanded";
  verb: Verb | "unknown";
  text: string;
  /** The comment's id, or a fresh one for a command that came another way. */
  id: string;
  via: "comment" | "operator";
  /** The digest of the whole comment, if it is on the issue. */
  digest?: string;
  /** The pull request that the comment is on, if it is not on the issue. */
  place?: Issue;
  /** The entry point that an operator used. The service's own commands have none. */
  entryPoint?: EntryPoint;
  seen?: OperatorView;
  /** For `merge`: the comment is on a tracker that cannot tell whether its author may write to the repo. */
  offHost?: boolean;
  /** For `audit` and `retry` on someone else's pull request: that pull request as it is now. */
  reading?: PullReading;
  /** For `include`: the comment as the tracker has it, or why none can be passed on. */
  inclusion?: { comment: OutsiderComment } | { problem: string };
}

export type EntryPoint = "dashboard" | "api" | "cli";

/** What an operator was looking at when they gave the command. A missing field is not checked. */
export interface OperatorView {
  /** In full, or its first characters. */
  commit?: string;
  /** Null if the dispatch was not waiting. */
  waitingSince?: number | null;
}

export interface Withdrawn {
  type: "withdrawn";
  cause: Withdrawal;
  at: number;
}

export interface Edited {
  type: "edited";
  /** Only the edited fields: an authorised change of title does not make the description trusted. */
  issueText: Partial<IssueText>;
  at: number;
}

/** A comment on a live dispatch that was not said to the bot. */
export interface CommentAdded {
  type: "remarked";
  remark: TaskComment;
}

export interface OutsiderCommented {
  type: "outsider-commented";
  comment: CommentLink;
}

export interface TaskRead {
  type: "task-read";
  /** The dispatch's `editedAt` when the reading began. */
  editedAt: number;
  issue: Issue;
  task: Task;
  issueState: { open: boolean; assigned: boolean; labelled: boolean };
  blockers?: string[];
  /** The newest one. */
  outsiderComment?: CommentLink;
  /** Set if the round starts a workflow, which comes with its steps, or a plan. */
  newPlan?: { plan: Plan; steps?: StepSpec[] };
  /** The real state of the pull request that the dispatch has as open. */
  pullState?: Delivery["state"];
  merged?: SeenMerge;
  route: { target: Omit<Target, "branch">; triage: Triage; confirm?: boolean } | { candidates: string[] };
}

export interface StepResult {
  /** The step's name, needed when several steps run at once. */
  step?: string;
  /** `failed` is a step that ran to its end, and did not do what it must. */
  status: "finished" | "failed" | "question" | "blocked" | "answer";
  text: string;
  toolCalls?: number;
  files?: ReportFile[];
  /** From the planner: the steps that are still to do, and the workflow that they are, if it picked one. */
  plan?: { why: string; workflow: string | null; steps: StepSpec[] };
}

export interface StepFinished extends StepResult {
  type: "step-finished";
  /** A read-only step has none. */
  checkpoint?: Checkpoint;
  proposal?: Proposal;
  /** The answers that a question offers. */
  choices?: string[];
  /** What the worker wrote before its question. */
  explanation?: string;
  /** The tools that the worker was denied, and that a person may grant. */
  denied?: string[];
  /** Set, even if empty, when the worker was asked to reply to review threads. */
  threadReplies?: ThreadReply[];
}

/** What a worker attaches to its report. */
export type ReportFile = Step["files"][number];

export interface AuditFinished {
  type: "audit-finished";
  checkpoint: Checkpoint;
  report: AuditReport;
  diff?: Diff;
}

/** With neither a `report` nor a `problem`, the pull request has changed or ended, as `reading` shows. */
export interface PullAudited {
  type: "pull-audited";
  reading: PullReading;
  report?: AuditReport;
  diff?: Diff;
  /** Why the commit cannot be audited. */
  problem?: string;
}

/** The audit or the delivery has found that the work was done for a task that has changed since. */
export interface TaskChanged {
  type: "task-changed";
  change: TaskChange;
  /** The dispatch's `editedAt` when the reading began. */
  editedAt: number;
}

export interface RunFailed {
  type: "run-failed";
  failure: Failure;
  /** True if another run cannot help. */
  permanent: boolean;
  checkpoint?: Checkpoint;
}

/** The agent's provider rejected the run, or a budget stopped it. */
export interface AgentUnavailable {
  type: "agent-unavailable";
  failure: Failure;
  /** For a rejected key: the name under which the operator is pinged once. */
  alert?: string;
  checkpoint?: Checkpoint;
}

/** A host that the run needs is down, or has said to wait. */
export interface Outage {
  host: string;
  detail: string;
  /** For a rate limit. */
  retryAfterMs?: number;
}

/** A run cannot start yet. */
export interface RunHeld {
  type: "run-held";
  reason: "agent_unavailable" | "agent_credentials" | "daily_budget" | "budget_exhausted";
  detail: string;
  /** Dispatches held under the same name share one ping. Null for no ping. */
  pingOnce: string | null;
}

/** How a run ended. */
export type Outcome =
  | TaskRead
  | StepFinished
  | AuditFinished
  | PullAudited
  | TaskChanged
  /** The delivery has found that the request was withdrawn. */
  | { type: "request-withdrawn"; cause: Withdrawal }
  | RunFailed
  | AgentUnavailable
  /** The branch or its base has moved on, so that the work cannot go further as it is. */
  | { type: "overtaken"; by: Obstacle }
  /** `commit` is on the branch: the audited commit, or the code host's signed copy of it. */
  | { type: "delivered"; pullRequest: string | null; commit?: string }
  | { type: "published"; commit: string; base?: string; pullRequest: string | null }
  | { type: "batch-finished" }
  | { type: "split"; issues: Issue[] }
  | { type: "rechecked"; summary: string; report?: AuditReport; diff?: Diff }
  /** The pull request that the work was for is no longer open. */
  | { type: "pull-ended"; state: "merged" | "closed"; merged?: SeenMerge }
  | { type: "merge-ran"; result: MergeRunResult }
  | { type: "base-watched"; moved: boolean }
  | { type: "run-deferred"; outage: Outage }
  /** A cancel or a shutdown, neither of which is a failure. */
  | { type: "run-interrupted"; checkpoint?: Checkpoint };

export interface RunStarted {
  type: "run-started";
  /** The steps that the run's agents were chosen for. */
  steps?: string[];
  agents?: string[];
}

/** An update from a run that is still going. */
export type Progress =
  | { type: "run-progressed"; activity: Activity }
  /** Only with an `activity` is the status on the issue updated too. */
  | { type: "run-tracked"; running: Running[]; activity?: Activity }
  | { type: "run-noticed"; text: string }
  /** The agent has finished, and its work waits on the node until an outage ends. */
  | { type: "run-delayed"; outage: Outage }
  | { type: "step-settled"; result: StepResult };

export type RunEvent = (Outcome | Progress | RunHeld | RunStarted) & {
  runId: string;
  spent?: Spend;
  refusedHosts?: RefusedHost[];
};

/** The current state of the pull request. The same state may be reported any number of times. */
export interface PullInspected {
  type: "pull-inspected";
  url: string;
  state: Delivery["state"];
  head?: string;
  feedback?: Feedback[];
  /** The checks that fail on `head` and not on the base. Absent if CI was not read. */
  failedChecks?: CiFailure[];
  reviews?: ReviewSeen[];
  baseBranch?: string;
  /**
   * The newest commit of the base that its branch holds, and what the service had delivered when that was seen.
   * `commit` is null if the branch holds commits that have left the base.
   */
  mergeBase?: { commit: string | null; delivered: string | undefined };
  merged?: SeenMerge;
  /** Absent if no merge is in prospect. */
  conditions?: MergeConditions;
  /** The pull request was taken out of the host's own queue, if it was in it. */
  leftHostQueue?: boolean;
}

/** The pull request's comment says that it will be merged unreviewed. */
export interface MergeAnnounced {
  type: "merge-announced";
  delayId: string;
}

/** Something on a pull request that calls for more work. Each is acted on once. */
export interface Feedback {
  kind: "review" | "ci" | "conflict";
  remark: TaskComment;
  at: number;
}

/** The service's own housekeeping. */
export type UpkeepEvent =
  | { type: "alerted"; reason: "write_failed" | "loop_breaker"; detail: string; cause: string }
  /** The status on the issue may be out of date. */
  | { type: "status-doubted" }
  /** Keeps a tracker's agent session from showing as unresponsive. */
  | { type: "heartbeat" }
  | { type: "blocker-closed" }
  | WatchEvent
  | { type: "expired"; endedBefore: number };

/** The issue has a memo whose revision the store does not know. */
export interface Recovered extends Pick<TaskRead, "issue" | "issueState"> {
  type: "recovered";
  memo: Memo;
  /** Null unless the issue's text matches the trusted digest in the memo. */
  task: Task | null;
  /** Oldest first: people's comments, and the operator's replies that the bot posted. Each answer has its question. */
  thread: Reply[];
  /** The worker's last question, in full. */
  lastQuestion: string | null;
}

/** Every change to a dispatch comes from one of these. */
export type Event =
  | Requested
  | Commanded
  | Withdrawn
  | Edited
  | CommentAdded
  | OutsiderCommented
  | { type: "pull-read"; reading: PullReading }
  | RunEvent
  | PullInspected
  | MergeAnnounced
  | Recovered
  | UpkeepEvent;
