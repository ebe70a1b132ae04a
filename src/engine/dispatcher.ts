import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Config } from "../config/schema/settings.js";
import { decide } from "../dispatch/decide.js";
import type { Decision, DecisionContext } from "../dispatch/decision.js";
import { type Dispatch, trackerOf } from "../dispatch/model/dispatch.js";
import type { Event } from "../dispatch/model/events.js";
import { renderOffThread } from "../messages/safe-text.js";
import type { Platforms } from "../platforms/connections.js";
import { mergesAutomatically } from "../stages/merge/conditions.js";
import { commit } from "../store/dispatches/commit.js";
import { entriesBefore, type OutboxEntry, removeEntry } from "../store/dispatches/outbox.js";
import { loadDispatch } from "../store/dispatches/queries.js";
import type { Queues } from "../store/queues/queues.js";
import { jobsAndWritesFor } from "./effects.js";
import { historyOf } from "./history.js";
import { journalOf } from "./journal.js";

/** Each version conflict means that another event was committed, so only a bug can reach this limit. */
const MAX_RACES = 100;

export type Applied = Pick<Decision, "dispatch" | "ignored">;

export interface Dispatcher {
  /** Decides, commits and queues. An event id that has been committed before changes nothing. */
  apply(dispatchId: string, eventId: string, event: Event): Promise<Applied>;
  /** Whether the event would be acted on. Nothing is stored. */
  wouldAccept(dispatch: Dispatch, event: Event): boolean;
  /** Queues the jobs that were committed before `time` by a node that then could not queue them. */
  sweepOutbox(time: number): Promise<void>;
}

interface DispatcherDeps {
  currentConfig(this: void): Config;
  redis: Redis;
  queues: Queues;
  platforms: Platforms;
  log: Logger;
  translate?: typeof jobsAndWritesFor;
}

export function createDispatcher(deps: DispatcherDeps): Dispatcher {
  const { currentConfig, redis, queues, platforms, log, translate = jobsAndWritesFor } = deps;
  const contextOf = (config: Config, now: number, dispatch: Dispatch | null): DecisionContext => ({
    now,
    maxAttempts: config.limits.reworks + 1,
    retryDelayMs: config.limits.retryDelay,
    sweepMs: config.limits.sweep,
    runsPerHour: config.limits.runsPerHour,
    maxFollowUps: config.limits.followUps,
    mergesAutomatically: mergesAutomatically(config, dispatch),
    workflows: Object.keys(config.resolvedWorkflows),
    agents: Object.keys(config.agents),
    roles: config.roles,
  });

  async function release(entry: OutboxEntry): Promise<void> {
    await queues.add(entry.job);
    await removeEntry(redis, entry);
  }

  async function tryOnce(dispatchId: string, eventId: string, event: Event): Promise<Applied | "conflict"> {
    const config = currentConfig();
    const [basis, trackerTime] = await Promise.all([
      loadDispatch(redis, dispatchId),
      platforms.timeOn(trackerOf(dispatchId)),
    ]);
    const decision = decide(
      basis.dispatch,
      stamped(event, trackerTime),
      contextOf(config, trackerTime, basis.dispatch),
    );
    const now = Date.now();
    const changed = decision.dispatch === basis.dispatch ? null : decision.dispatch;
    if (!changed && decision.effects.length === 0) return decision;

    const decisionId = `${dispatchId}-${createHash("sha256").update(eventId).digest("hex").slice(0, 16)}`;
    const { writes, jobs, resend } = await renderOffThread(() =>
      translate(decision, { config, platforms, dispatchId, before: basis.dispatch, decisionId, now }),
    );
    const history = historyOf(event, decision, now);
    const result = await commit(redis, {
      dispatchId,
      eventId,
      basis,
      dispatch: changed,
      history,
      journal: journalOf({ before: basis.dispatch, event, decision, writes, now }),
      writes,
      jobs,
      resend,
      now,
    });
    if (result === "conflict") return result;
    if (result === "repeated") return { dispatch: (await loadDispatch(redis, dispatchId)).dispatch };

    const issueLog = log.child({ issue: identifierOf(decision.dispatch, event) });
    for (const { event: cause, state, attempt, reason } of history) {
      issueLog.info({ event: cause, state, attempt, reason }, "dispatch changed");
    }
    await Promise.all(
      jobs.map((job) =>
        release({ job, json: JSON.stringify(job) }).catch((error: unknown) => {
          issueLog.warn({ err: error }, "could not queue a job; it stays in the outbox for the sweep");
        }),
      ),
    );
    return decision;
  }

  return {
    async apply(dispatchId, eventId, event) {
      for (let race = 0; race < MAX_RACES; race += 1) {
        const result = await tryOnce(dispatchId, eventId, event);
        if (result !== "conflict") return result;
      }
      throw new Error(`Dispatch ${dispatchId} changed ${MAX_RACES} times while one event was being decided.`);
    },
    wouldAccept: (dispatch, event) =>
      !decide(dispatch, event, contextOf(currentConfig(), Date.now(), dispatch)).ignored,
    async sweepOutbox(time) {
      await Promise.all((await entriesBefore(redis, time)).map(release));
    },
  };
}

/** An operator's command carries their machine's time, while a dispatch goes by its tracker's clock. */
function stamped(event: Event, at: number): Event {
  return event.type === "commanded" && event.via === "operator" ? { ...event, at } : event;
}

function identifierOf(dispatch: Dispatch | null, event: Event): string | undefined {
  return (dispatch?.issue ?? ("issue" in event ? event.issue : undefined))?.identifier;
}
