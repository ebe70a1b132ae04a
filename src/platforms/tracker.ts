import type { IncomingHttpHeaders } from "node:http";
import type {
  Issue,
  IssueText,
  OutsiderComment,
  OwnComment,
  Person,
  Task,
  TaskComment,
  Trigger,
  Withdrawal,
} from "../dispatch/model/issue.js";
import type { Memo } from "../dispatch/model/memo.js";
import type { TrackerWrite } from "../dispatch/model/tracker-write.js";
import type { TrackerClock } from "./clock.js";

export interface WebhookRequest {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export type WebhookResult =
  | { kind: "bad-signature" }
  | { kind: "malformed"; problem: string }
  | { kind: "of-no-interest"; event: string }
  /** `key` is the same for every redelivery. `payload` is reduced to small JSON. */
  | { kind: "payload"; key: string; payload: unknown };

interface EventBase {
  issue: Issue;
  /** Epoch milliseconds on the tracker's clock. */
  at: number;
  /** The agent session that the event came from, where it must be answered. */
  session?: string;
  /** The workspace's general instructions for agents, if the tracker sends them. */
  guidance?: string;
}

/** What someone did to an issue, in terms that every tracker shares. Nobody has been authorised yet. */
export type TrackerEvent = EventBase &
  (
    | { kind: "request"; trigger: Trigger; by: Person; text?: IssueText }
    /** `botNames` are the bot's names, without `@`. `addressed` means that no mention is needed. */
    | {
        kind: "comment";
        by: Person;
        remark: TaskComment;
        botNames: string[];
        addressed: boolean;
        /** If true, `issue` is the pull request that the comment is on. */
        onPullRequest?: boolean;
        text?: IssueText;
      }
    /** A new issue, whose description may mention the bot. */
    | { kind: "opening"; by: Person; botNames: string[]; text: IssueText }
    /** `text` has only the fields that were edited. */
    | { kind: "edit"; by: Person; text: Partial<IssueText> }
    | { kind: "withdrawal"; cause: Withdrawal }
  );

/** A pull request may have changed. The event only triggers a fresh read, so it needs no authorisation. */
export interface PullEvent {
  kind: "pull";
  /** `acme/api#13` for the pull request, or `acme/api:BRANCH` for its branch or its base. */
  names: string[];
  /** The host's own merge queue has formed a group for the pull request. */
  forHostQueue?: boolean;
  /** Set if someone other than the bot opened this pull request, reopened it, pushed to it or marked it ready. */
  offered?: { repo: string; number: number };
  /** The event, such as a check that passed, matters only to a merge that is awaited or being watched. */
  mergeOnly?: true;
}

/** Stores a payload in the inbox as if its webhook had arrived. */
export type Collect = (key: string, payload: unknown) => Promise<void>;

export interface Ignored {
  kind: "ignored";
  /** The issue's identifier, where the event named one. */
  issue: string | null;
  reason: "own_write" | "other_bot" | "not_for_the_bot" | "unknown_sender";
  detail: string;
}

/** How people have sized and ranked an issue. */
export interface IssueTriage {
  labels: string[];
  /** In the team's own points. Null where there is none. */
  estimate: number | null;
  urgency: "urgent" | "high" | "normal" | "low";
}

export interface IssueFacts {
  issue: Issue;
  task: Task;
  /** Oldest first. */
  ownComments?: OwnComment[];
  /** Oldest first. No agent may be given one without `include`. */
  outsiderComments?: OutsiderComment[];
  /** The issue's current text differs from `task`, and no authorised person is known to have written it. */
  rewritten?: boolean;
  open: boolean;
  /** Whether the issue is assigned or delegated to the bot now. */
  assigned: boolean;
  /** Whether the issue carries the dispatching label now. */
  labelled: boolean;
  /** The configured repos that match best: none, one, or several in a tie. */
  repos: string[];
  triage: IssueTriage;
  /** The identifiers of the open issues that block it. */
  blockers: string[];
}

export interface IssueDraft extends IssueText {
  /** Filing a draft with the same key again gives the same issue, even if the first reply was lost. */
  key: string;
  /** The configured repo that the new issue must be routed to. */
  repo: string;
  labels?: string[];
  parent?: Issue;
  blockedBy?: Issue[];
}

export interface FoundMemo {
  memo: Memo;
  /** May cost a request. Null if the issue no longer exists. */
  findIssue(this: void): Promise<Issue | null>;
}

/** The memos that writes have left on issues. Only the bot's own count. */
export interface Memos {
  /** The issue's latest memo. */
  of(issue: Issue, signal: AbortSignal): Promise<Memo | null>;
  /** The latest memo of each issue that got one since `time` (null: ever). The search is bounded. */
  since(time: number | null, signal: AbortSignal): Promise<FoundMemo[]>;
}

/** Where text from a referenced issue may end up: on the dispatched issue, and in the repo of its work. */
export interface Audience {
  issue: Issue;
  /** False if the repo is public, or if that is unknown. */
  isRepoPrivate(this: void): Promise<boolean>;
}

/** Only what authorised people wrote. `text` is null if anyone else may have written the title or description. */
export type ReferencedIssue =
  | { text: IssueText | null; author?: string; comments: Pick<TaskComment, "author" | "body">[] }
  | { withheld: string };

export interface IssueReferences {
  /** The identifiers of this tracker's issues that a text on `issue` names. Makes no request. */
  findIn(text: string, issue: Issue): string[];
  /** Withholds an issue that some of the audience may not be allowed to see. */
  read(identifier: string, audience: Audience, signal: AbortSignal): Promise<ReferencedIssue>;
}

/**
 * An issue tracker. Failures are thrown as `PermanentError`, `RateLimitError`, or any other error if a retry may
 * work. Callers do the retrying.
 */
export interface Tracker {
  /** The longest body, in UTF-16 units, that a write may carry. */
  readonly commentLimit: number;
  /** Absent if the tracker's timestamps come from this machine. */
  readonly clock?: TrackerClock;
  /** Absent if the issues live in Redis, where memos would be lost along with the dispatches. */
  readonly memos?: Memos;
  /** Absent if its issues cannot be referred to. */
  readonly references?: IssueReferences;
  /** The link to a comment, which ends in a fragment that names it. Absent if issues have no page. */
  commentUrl?(issue: Issue, id: string): string;
  /** Checks the credentials and says, in a line for the start-up log, what will dispatch an issue. */
  describeSetup(signal: AbortSignal): Promise<string>;
  /** Verifies and reduces a webhook, without touching the network. Absent if the tracker sends none. */
  receive?(request: WebhookRequest): Promise<WebhookResult>;
  /** Sends the quick acknowledgement that the tracker requires for some payloads. Safe to repeat. */
  acknowledge?(payload: unknown, signal: AbortSignal): Promise<void>;
  interpret(payload: unknown, signal: AbortSignal): Promise<TrackerEvent | PullEvent | Ignored>;
  /**
   * Collects what has happened since the last sweep on any node, oldest first, whether or not its webhook came.
   * The first sweep only marks the time, so that old issues start nothing. With `repos`, it may leave out the others.
   */
  sweep(collect: Collect, signal: AbortSignal, repos?: string[]): Promise<void>;
  /** Whether this person may direct the bot on this issue. A lookup that fails throws; it never allows. */
  isAuthorised(issue: Issue, person: Person, signal: AbortSignal): Promise<boolean>;
  /** Whether a person who may direct the bot opened this issue. False if that is unknown, or if a bot did. */
  isByTeam(issue: Issue, signal: AbortSignal): Promise<boolean>;
  /** `trusted` is the text that an authorised person last saw. It is used if an outsider may have edited since. */
  read(issue: Issue, trusted: IssueText | null, signal: AbortSignal): Promise<IssueFacts>;
  /** Repeating a write with the same `id` has no further effect, even if the first reply was lost. */
  write(issue: Issue, id: string, write: TrackerWrite, signal: AbortSignal): Promise<void>;
  /** The new issue is not assigned, and its webhooks start nothing. */
  createIssue(draft: IssueDraft, signal: AbortSignal): Promise<Issue>;
  /** Null, without any request, for a URL that is not on one of the tracker's own hosts for uploads. */
  fetchFile(issue: Issue, url: string, maxBytes: number, signal: AbortSignal): Promise<Buffer | null>;
  /** For a tracker without idempotent writes: deletes the duplicates if two nodes posted the same write. */
  dropCopies?(issue: Issue, id: string, signal: AbortSignal): Promise<void>;
}
