import type { Redis } from "ioredis";
import type { AuditReport } from "../dispatch/audit-report.js";
import type { Dispatch } from "../dispatch/dispatch.js";
import { type Cause, causeOf, type Reason } from "../dispatch/reasons.js";
import type { State } from "../dispatch/states.js";
import { type Tier, tierOf } from "../dispatch/triage.js";
import { loadHistory } from "../store/dispatches.js";
import { failedWrites } from "../store/pending-writes.js";
import type { HistoryEntry, IgnoredEvent } from "../store/records.js";

/** A dispatch as the API and the command line show it. These names are public; the stored ones are not. */
export interface DispatchView {
  id: string;
  issue: string;
  title: string;
  url: string;
  tracker: string;
  repo: string | null;
  state: State;
  round: number;
  attempt: number;
  maxAttempts: number;
  reason: Reason | null;
  /** The kind of trouble, while it is stuck or waiting. */
  cause: Cause | null;
  acknowledged: boolean;
  detail: string | null;
  branch: string | null;
  commit: string | null;
  pullRequest: string | null;
  pullRequestState: "open" | "merged" | "closed" | null;
  /** The ref that holds work which is not on the branch. */
  checkpoint: string | null;
  tier: Tier;
  /** `usd` and `tokens` are null unless every run told them. `atLeast` adds up those that did. */
  cost: { usd: number | null; tokens: number | null; atLeast: { usd: number; tokens: number } };
  dispatchedBy: string;
  createdAt: string;
  updatedAt: string;
}

type Dated<Entry> = Omit<Entry, "at"> & { at: string };

export interface DispatchDetail extends DispatchView {
  audit: AuditReport | null;
  history: Dated<HistoryEntry>[];
  failedWrites: { at: string; kind: string; error: string }[];
}

export type IgnoredView = Dated<IgnoredEvent>;

export function viewOf(dispatch: Dispatch): DispatchView {
  const { id, issue, state, round, attempt, reason, detail, delivery } = dispatch;
  const { usd, tokens, usdKnown, tokensKnown } = dispatch.spent;
  return {
    id,
    issue: issue.identifier,
    title: issue.title,
    url: issue.url,
    tracker: issue.tracker,
    repo: dispatch.target?.repo ?? null,
    state,
    round: round.number,
    attempt,
    maxAttempts: round.maxAttempts,
    reason,
    cause: reason && state !== "cancelled" ? causeOf(reason) : null,
    acknowledged: dispatch.acknowledged,
    detail,
    branch: delivery?.branch ?? null,
    commit: dispatch.audit?.commit ?? null,
    pullRequest: delivery?.pullRequest ?? null,
    pullRequestState: delivery?.pullRequest ? delivery.state : null,
    checkpoint: dispatch.checkpoint?.ref ?? null,
    tier: tierOf(dispatch),
    cost: { usd: usdKnown ? usd : null, tokens: tokensKnown ? tokens : null, atLeast: { usd, tokens } },
    dispatchedBy: round.by.name,
    createdAt: new Date(dispatch.createdAt).toISOString(),
    updatedAt: new Date(dispatch.updatedAt).toISOString(),
  };
}

export async function detailOf(redis: Redis, dispatch: Dispatch): Promise<DispatchDetail> {
  const [history, failed] = await Promise.all([
    loadHistory(redis, dispatch.id),
    failedWrites(redis, dispatch.id),
  ]);
  return {
    ...viewOf(dispatch),
    audit: dispatch.audit,
    history: history.map(dated),
    failedWrites: failed.map(({ at, write, error }) => dated({ at, kind: write.kind, error })),
  };
}

export function dated<Entry extends { at: number }>(entry: Entry): Dated<Entry> {
  return { ...entry, at: new Date(entry.at).toISOString() };
}
