import type { CiFailure } from "../dispatch/model/failing-checks.js";
import type { Issue, Person } from "../dispatch/model/issue.js";
import type { CommitHost } from "./commit-host.js";
import type { MergeHost } from "./merge-host.js";

export interface HostedRepo {
  cloneUrl: string;
  /** The repo's page, such as `https://git.example.com/acme/api`. */
  webUrl: string;
}

export interface PullRequestDraft {
  branch: string;
  base: string;
  title: string;
  body: string;
  /** True if the work has not passed the audit. An open pull request's draft state follows this. */
  unpassed?: boolean;
  /** This run has just created the branch, so the host need not be asked what an earlier try has written. */
  isNew?: boolean;
}

/** A review that has not been dismissed or taken back, with those of its comments that are for the bot. */
export interface Review {
  id: string;
  by: Person;
  at: number;
  body: string;
  requestsChanges: boolean;
  comments: ReviewComment[];
  /** Why it starts no work. Its text is then left out. */
  ignored?: { reason: "not_for_the_bot" | "bad_command" | "other_bot" | "not_authorised"; detail: string };
}

export interface ReviewComment {
  /** What a reply to its thread is addressed to. */
  thread: string;
  path: string;
  line: number | null;
  /** `line` is that of an earlier commit. */
  outdated: boolean;
  body: string;
  /** The thread so far, oldest first. */
  earlier: (
    { from: "team"; author: string; body: string } | { from: "bot"; body: string } | { from: "outsider" }
  )[];
}

export interface WantedReviewer {
  /** An account, or `org/team`. */
  name: string;
  /**
   * When this person asked for the work. They are asked again unless they have approved or were removed since.
   * Without it, a reviewer who was ever asked or removed is left alone.
   */
  askedAt?: number;
  /** The pull request has just been opened, so nobody has been asked or removed. */
  isNew?: boolean;
}

export interface ReviewerRefusal {
  reviewer: string;
  reason: string;
}

/** A check whose newest result is a failure. Never our own status, nor a check that only waits for a person. */
export interface FailedCheck extends CiFailure {
  /** The part of the check's log that shows the error, or else its summary. */
  log(): Promise<string>;
}

export interface PullRequestFacts {
  state: "open" | "merged" | "closed";
  /** The commit at the tip of its branch. */
  head: string;
  /** The branch that it would be merged into. */
  base: string;
  /** Also false while the host is still computing mergeability. */
  conflicted: boolean;
  text: { title: string; body: string };
  /** The tip of the base just after the merge. Null unless it is merged. */
  mergeCommit: string | null;
  /** The name of its branch, which is in another repo if `fromFork`. */
  branch: string;
  /** The ref in the base's repo from which git can fetch `head`. */
  headRef: string;
  url: string;
  author: Person;
  /** Also true if the repo of its branch has been deleted. */
  fromFork: boolean;
  draft: boolean;
}

/** Hosts repos and pull requests. Throws the same errors as `Tracker`. Every write is safe to repeat. */
export interface CodeHost extends CommitHost, MergeHost {
  /** The tracker that shares this host's accounts, and its key under `people`. */
  readonly platform: string;
  isPrivate(repo: string, signal: AbortSignal): Promise<boolean>;
  locate(repo: string, signal: AbortSignal): Promise<HostedRepo>;
  defaultBranch(repo: string, signal: AbortSignal): Promise<string>;
  /** The `Authorization` header for one git operation over HTTP, with enough life left to finish it. */
  gitAuthorization(repo: string, signal: AbortSignal): Promise<string>;
  /** Opens the branch's pull request, or updates the open one and keeps people's edits. Returns its URL. */
  ensurePullRequest(repo: string, draft: PullRequestDraft, signal: AbortSignal): Promise<string>;
  readPullRequest(repo: string, number: number, signal: AbortSignal): Promise<PullRequestFacts>;
  /** Whoever opened them. */
  listOpenPulls(repo: string, signal: AbortSignal): Promise<{ number: number; head: string }[]>;
  /** The issues of the same repo that its merge would close. */
  issuesClosedBy(repo: string, number: number, signal: AbortSignal): Promise<Issue[]>;
  readReviews(repo: string, number: number, signal: AbortSignal): Promise<Review[]>;
  /** The pull request as an issue of the host's tracker, which takes its comments and the replies to its threads. */
  conversationOf(pull: { repo: string; number: number; url: string }): Issue;
  /** Asks nobody twice under one `id`. Returns those who cannot be asked. */
  requestReviews(
    repo: string,
    number: number,
    id: string,
    reviewers: WantedReviewer[],
    signal: AbortSignal,
  ): Promise<ReviewerRefusal[]>;
  /** `ref` is a commit or a branch. */
  failedChecks(repo: string, ref: string, signal: AbortSignal): Promise<FailedCheck[]>;
  /** Sets the `countersign/audit` status of a commit, by default to success. `isNew` is as in a draft. */
  markAudited(
    repo: string,
    commit: string,
    description: string,
    url: string,
    signal: AbortSignal,
    state?: "success" | "failure" | "pending",
    isNew?: boolean,
  ): Promise<void>;
}
