import { randomUUID } from "node:crypto";
import { PermanentError, RateLimitError } from "../../common/errors.js";
import { type Dispatch, dispatchIdOf } from "../../dispatch/model/dispatch.js";
import type { Recovered } from "../../dispatch/model/events.js";
import type { Issue, TrackerName } from "../../dispatch/model/issue.js";
import type { Memo } from "../../dispatch/model/memo.js";
import { onIssue, textDigestOf } from "../../dispatch/model/task-changes.js";
import { isWatched } from "../../dispatch/model/watched-merges.js";
import { isUnknownRevision } from "../../dispatch/rules/revisions.js";
import { readBack } from "../../messages/read-back.js";
import { pendingStatuses } from "../../store/dispatches/pending-writes.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { keys } from "../../store/keys.js";
import type { Services } from "../services.js";

const MOST_REMEMBERED = 10_000;
/** A tracker's lists can lag behind its writes by about this much. */
const OVERLAP_MS = 120_000;

/** What this process has compared with the trackers since Redis last may have lost data. */
interface Compared {
  issues: Map<string, Promise<boolean>>;
  scans: Map<TrackerName, Promise<void>>;
}

/**
 * Catches the store up with the memos on the trackers. Nothing tells a store that it was emptied or restored from a
 * backup, so each process looks for itself: once after its start, and again after each break in its connection.
 */
export class Recovery {
  #compared: Compared = { issues: new Map(), scans: new Map() };
  #pulse = 0;

  constructor(
    private readonly services: Pick<Services, "redis" | "shared" | "platforms" | "dispatcher" | "log">,
  ) {
    services.redis.on("ready", () => this.#forget());
  }

  /** Call this before acting on an issue. Returns whether its dispatch was recovered. */
  async check(issue: Issue, signal: AbortSignal): Promise<boolean> {
    if (!this.services.platforms.trackers[issue.tracker]?.memos) return false;
    const { issues } = await this.#current();
    const id = dispatchIdOf(issue);
    const earlier = issues.get(id);
    if (issues.size > MOST_REMEMBERED) issues.clear();
    const checking = earlier ?? this.#compare(issue, signal);
    issues.set(id, checking);
    try {
      const changed = await checking;
      issues.set(id, Promise.resolve(false));
      return changed;
    } catch (error) {
      issues.delete(id);
      // The caller's next request gets the same error, and reports it.
      if (!(error instanceof PermanentError)) throw error;
      this.services.log.warn({ err: error, issue: issue.identifier }, "could not read an issue's memo");
      return false;
    }
  }

  /** Recovers the dispatches that no job or event would mention. Like `check`, it asks the tracker only once. */
  async scan(name: TrackerName, signal: AbortSignal): Promise<void> {
    if (!this.services.platforms.trackers[name]?.memos) return;
    const { scans } = await this.#current();
    const scanning = scans.get(name) ?? this.#search(name, signal);
    scans.set(name, scanning);
    try {
      await scanning;
    } catch (error) {
      scans.delete(name);
      throw error;
    }
  }

  /** Scans, and stores the time. After a restore, the next scan starts from the time that the backup holds. */
  async scanAndMark(name: TrackerName, signal: AbortSignal): Promise<void> {
    const { platforms, shared } = this.services;
    if (!platforms.trackers[name]?.memos) return;
    const compared = await this.#current();
    await this.scan(name, signal);
    const now = await platforms.timeOn(name);
    if (compared === (await this.#current())) await shared.set(upToDateKey(name), String(now));
  }

  /** A counter that has decreased shows that Redis was emptied without a reconnect. */
  async #current(): Promise<Compared> {
    const pulse = await this.services.redis.incr(keys.pulse);
    if (pulse <= this.#pulse) this.#forget();
    this.#pulse = pulse;
    return this.#compared;
  }

  #forget(): void {
    this.#compared = { issues: new Map(), scans: new Map() };
  }

  async #search(name: TrackerName, signal: AbortSignal): Promise<void> {
    const { platforms, shared, redis } = this.services;
    const upToDate = await shared.get(upToDateKey(name));
    const since = upToDate === null ? null : Number(upToDate) - OVERLAP_MS;
    const failures: unknown[] = [];
    for (const { memo, findIssue } of (await platforms.tracker(name).memos?.since(since, signal)) ?? []) {
      const { dispatch } = await loadDispatch(redis, memo.id);
      // After a total loss there may be years of finished dispatches, and each costs a few requests.
      const canWait = since === null && !dispatch && isAtRest(memo);
      if (canWait || !isUnknownRevision(dispatch, memo.revision)) continue;
      try {
        const issue = dispatch?.issue ?? this.#auditedPullIn(memo) ?? (await findIssue());
        if (issue) await this.check(issue, signal);
      } catch (error) {
        if (signal.aborted || error instanceof RateLimitError) throw error;
        failures.push(error);
      }
    }
    if (failures.length > 0) throw new AggregateError(failures, "Some dispatches could not be recovered.");
  }

  /** The dispatch of someone else's pull request goes by its name, and not by the id that the tracker lists. */
  #auditedPullIn({ pullAudit, target }: Memo): Issue | undefined {
    if (!pullAudit || !target) return undefined;
    return this.services.platforms.hostOf(target.repo)?.conversationOf({ ...pullAudit, repo: target.repo });
  }

  async #compare(issue: Issue, signal: AbortSignal): Promise<boolean> {
    const { platforms, redis, dispatcher, log } = this.services;
    const id = dispatchIdOf(issue);
    const memo = await platforms.tracker(issue.tracker).memos?.of(issue, signal);
    if (memo?.id !== id) return false;
    // Read before the dispatch, so that a status which another node's recovery has just queued is not dropped.
    const outdated = await pendingStatuses(redis, id);
    const { dispatch } = await loadDispatch(redis, id);
    if (!isUnknownRevision(dispatch, memo.revision)) return false;

    log.warn({ issue: issue.identifier }, "the issue shows more than Redis knows; recovering its dispatch");
    const event = await this.#eventFor(issue, memo, dispatch, signal);
    await outdated.drop();
    await dispatcher.apply(id, randomUUID(), event);
    return true;
  }

  async #eventFor(issue: Issue, memo: Memo, known: Dispatch | null, signal: AbortSignal): Promise<Recovered> {
    if (memo.pullAudit) {
      const issueState = { open: true, assigned: false, labelled: false };
      const pull = known?.issue ?? { ...issue, url: memo.pullAudit.url };
      return { type: "recovered", issue: pull, memo, task: null, thread: [], lastQuestion: null, issueState };
    }
    const kept = known?.trustedText;
    const trusted = kept && textDigestOf(kept) === memo.textDigest ? kept : null;
    const facts = await this.services.platforms.tracker(issue.tracker).read(issue, trusted, signal);
    const { open, assigned, labelled } = facts;
    const isSame = trusted || textDigestOf(facts.task) === memo.textDigest;
    const remarks = facts.task.remarks.map(onIssue);
    const task = isSame ? { ...facts.task, remarks } : null;
    return {
      type: "recovered",
      issue: task ? facts.issue : (known?.issue ?? issue),
      memo,
      task,
      ...readBack(remarks, facts.ownComments ?? []),
      issueState: { open, assigned, labelled },
    };
  }
}

/** Only a person can restart such a dispatch, and it is recovered then. */
function isAtRest({ state, delivery, watched, pullAudit }: Memo): boolean {
  if (pullAudit) return pullAudit.state !== "open";
  if (watched?.some((merge) => merge.suspension || (merge.byService && isWatched(merge, Date.now()))))
    return false;
  const hasOpenPull = delivery?.state === "open" && delivery.pullRequest !== null;
  return (state === "done" || state === "cancelled") && !hasOpenPull;
}

function upToDateKey(tracker: TrackerName): string {
  return `up-to-date:${tracker}`;
}
