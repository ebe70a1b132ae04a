import type { Person } from "../dispatch/model/issue.js";

/** What a host says about whether a pull request may be merged now. */
export interface MergeFacts {
  /** The commit that these facts are about. */
  head: string;
  /** The standing verdicts of people who may direct the bot, each one's latest. Never the bot's own. */
  approvals: { by: Person; commit: string; at: number }[];
  requestsForChanges: Person[];
  draft: boolean;
  /** The names of the checks on `head` that have failed, or have not finished or started. Never our own status. */
  checks: { failing: string[]; pending: string[] };
  /** The rules want the branch to hold the tip of its base, and it does not. Some hosts tell only through `merge`. */
  mustCatchUp: boolean;
  /** Any other rule that is not met, in words, even if the bot could bypass it. */
  unmetRules: string[];
  /** Set if the base has the host's own merge queue. `group` is the commit that it wants checked. */
  hostQueue: { entered: boolean; group: { commit: string; base: string } | null } | null;
}

export interface MergeRequest {
  /** The host must refuse if the pull request is at any other commit. */
  head: string;
  /** True if `head` holds the tip of the base, so that the base can be moved to it. */
  isUpToDate: boolean;
  /** For a squash or a merge commit. */
  title: string;
  message: string;
}

export type MergeResult =
  /** Also the result if it had been merged already. `commit` was then the tip of the base. */
  | { kind: "merged"; commit: string }
  | { kind: "handed-over" }
  /** The head or the base moved, or the host is still working something out. */
  | { kind: "not-yet" }
  | { kind: "must-catch-up" }
  | { kind: "refused"; reason: string };

/** The part of a code host that merges. Every write is safe to repeat. */
export interface MergeHost {
  readMergeFacts(repo: string, number: number, signal: AbortSignal): Promise<MergeFacts>;
  /** Uses a method that the repo allows, or the host's own queue. Never forces, and never bypasses a rule. */
  merge(repo: string, number: number, request: MergeRequest, signal: AbortSignal): Promise<MergeResult>;
  /** Takes the pull request out of the host's own queue, if it is in it. */
  leaveHostQueue?(repo: string, number: number, signal: AbortSignal): Promise<void>;
}
