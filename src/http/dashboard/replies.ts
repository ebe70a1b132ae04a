// What the dashboard's routes answer.
import type { Verb } from "../../dispatch/model/events.js";
import type { State } from "../../dispatch/model/states.js";
import type { MergingView } from "../../operator/merging.js";
import type { Dated, DispatchDetail, DispatchView } from "../../operator/views.js";
import type { AuditRecord, Message } from "../../store/dispatches/journal.js";
import type { Heartbeat } from "../../store/nodes.js";

export interface SignInReply {
  csrfToken: string;
}

export interface Card extends Pick<
  DispatchView,
  | "id"
  | "issue"
  | "title"
  | "repo"
  | "state"
  | "grade"
  | "reason"
  | "detail"
  | "attempt"
  | "maxAttempts"
  | "updatedAt"
  | "running"
> {
  /** Null if unknown. */
  usd: number | null;
}

export interface Board extends MergingView {
  needsPerson: { count: number; items: Card[] };
  columns: { state: State; count: number; items: Card[] }[];
  /** How many dispatches have writes that are failing or were set aside. */
  withFailedWrites: number;
}

export interface Results {
  items: Card[];
  next: string | null;
}

export interface ConversationReply {
  /** The issue's text, as the agents are given it. */
  description: string | null;
  /** `unposted` is set if the message should be on the issue but has not been posted. */
  items: (Dated<Omit<Message, "write" | "dropped">> & { unposted: "waiting" | "failed" | null })[];
  /** The answers that an open question offers. */
  choices: string[];
  /** What a person can do while the dispatch is stuck or waiting. */
  advice: string | null;
  /** The commit that `publish` would push. */
  checkpoint: string | null;
  /** The commands that the dispatch accepts in its present state. */
  commands: Verb[];
  workflows: string[];
}

export interface Audits {
  items: (Dated<AuditRecord> & { awaitsApproval: boolean })[];
}

export interface System {
  nodes: (Omit<Heartbeat, "startedAt" | "seenAt"> & { startedAt: string; seenAt: string; silent: boolean })[];
  /** Webhooks that are stored and are not yet jobs. */
  inbox: number;
  queues: { name: string; waiting: number; active: number; delayed: number; ageMs: number }[];
  failedWrites: (DispatchDetail["failedWrites"][number] & { dispatch: string; issue: string })[];
}
