/** Who performs an action. Only the maintainer, who is the default, may direct the bot. */
export type StandInActor = "maintainer" | "outsider" | "other-bot";

export interface StandInComment {
  id: string;
  author: string;
  byBot: boolean;
  body: string;
}

/** Each action resolves once its webhooks were answered. */
export interface StandInIssue {
  readonly identifier: string;
  assign(by?: StandInActor): Promise<void>;
  unassign(by?: StandInActor): Promise<void>;
  close(by?: StandInActor): Promise<void>;
  reopen(by?: StandInActor): Promise<void>;
  comment(body: string, by?: StandInActor): Promise<void>;
  edit(text: { title?: string; body?: string }, by?: StandInActor): Promise<void>;
  /** Records that `other`, on the same tracker, blocks this issue. */
  blockBy(other: StandInIssue): Promise<void>;
  comments(): StandInComment[];
  /** The bot's reactions, each with the id of its comment. */
  reactions(): { comment: string; emoji: string }[];
}

/** What every tracker's stand-in offers, so that one scenario can run against each. */
export interface TrackerStandIn {
  readonly botName: string;
  /** Its section of countersign.yaml. */
  readonly config: Record<string, unknown>;
  /** Takes the service's base URL, and adds `/webhooks/NAME` itself. */
  deliverTo(serviceUrl: string): void;
  openIssue(issue: { title: string; body?: string; by?: string }): Promise<StandInIssue>;
  /** Stores a file as if it were attached to an issue, and returns its URL. */
  upload(name: string, bytes: Uint8Array | string): string;
  /** The text that notifies that user. */
  mentionOf(user: string): string;
  /** Sends every webhook so far again, and returns the statuses. */
  redeliverAll(): Promise<number[]>;
  /** Answers with a 5xx, `before` (the default) or `after` doing what was asked. */
  failNext(fault: { on: "read-issue" | "create-comment"; times?: number; when?: "before" | "after" }): void;
  onComment(listener: (issue: string, comment: StandInComment, change: "created" | "edited") => void): void;
  stop(): Promise<void>;
}
