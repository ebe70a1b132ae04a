import { randomUUID } from "node:crypto";
import { trackerOf } from "../../dispatch/model/dispatch.js";
import { hasEnded } from "../../dispatch/model/states.js";
import { dispatchesIn, idsEndedBefore } from "../../store/dispatches/queries.js";
import { addToInbox } from "../../store/inbox.js";
import { advanceSteadyTime } from "../../store/steady-time.js";
import { runJob } from "../jobs.js";
import type { Services } from "../services.js";

const EXPIRY_BATCH = 1000;
/** Retention runs once a sweep. A longer gap than this many sweeps is taken for a clock jump or downtime. */
const SWEEPS_PER_STEP = 3;

/** Asks each tracker for recent events and adds them to the inbox, as if their webhooks had arrived. */
export async function sweepTrackers({ platforms, redis, log }: Services, signal: AbortSignal): Promise<void> {
  await Promise.all(
    Object.keys(platforms.trackers).map(async (tracker) => {
      const collect = async (key: string, payload: unknown): Promise<void> => {
        await addToInbox(redis, { tracker, key, notice: payload, swept: true });
      };
      try {
        await platforms.trackers[tracker]?.sweep(collect, signal);
      } catch (error) {
        if (!signal.aborted)
          log.warn({ err: error, tracker }, "the sweep failed; the next one covers its time");
      }
    }),
  );
}

/** Requeues every run, which does nothing unless its job was lost, and keeps the trackers' agent sessions alive. */
export async function sweepRuns({ config, redis, queues, dispatcher, platforms }: Services): Promise<void> {
  for await (const dispatch of dispatchesIn(redis, "running")) {
    const { id, issue, run, session, state, updatedAt } = dispatch;
    if (run) await queues.add(runJob(dispatch, run.id, run.stage));
    if (session === null || hasEnded(state)) continue;
    // The event's id is the same on every node, so it is applied once.
    if ((await platforms.timeOn(issue.tracker)) - updatedAt > config.limits.heartbeat)
      await dispatcher.apply(id, `${id}:heartbeat:${updatedAt}`, { type: "heartbeat" });
  }
}

export async function expireDispatches({ config, redis, dispatcher, platforms }: Services): Promise<void> {
  const keptMs = config.retention.dispatches;
  const steadyTime = await advanceSteadyTime(redis, config.limits.sweep * SWEEPS_PER_STEP);
  for (const id of await idsEndedBefore(redis, steadyTime - keptMs, EXPIRY_BATCH)) {
    const endedBefore = (await platforms.timeOn(trackerOf(id))) - keptMs;
    await dispatcher.apply(id, randomUUID(), { type: "expired", endedBefore });
  }
}
