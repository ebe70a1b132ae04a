import { randomUUID } from "node:crypto";
import { issueSchema } from "../dispatch/issue.js";
import { hasEnded } from "../dispatch/states.js";
import { dispatchesIn, idsEndedBefore } from "../store/dispatches.js";
import { storeLetter } from "../store/inbox.js";
import { runJob } from "./jobs.js";
import type { Node } from "./node.js";

const EXPIRY_BATCH = 1000;

/** What the trackers find goes into the inbox, and from there the way of any webhook. */
export async function sweepTrackers({ trackers, redis, log }: Node, signal: AbortSignal): Promise<void> {
  await Promise.all(
    issueSchema.shape.tracker.options.map(async (tracker) => {
      const collect = async (key: string, notice: unknown): Promise<void> => {
        await storeLetter(redis, { tracker, key, notice, swept: true });
      };
      try {
        await trackers.configured[tracker]?.sweep(collect, signal);
      } catch (error) {
        if (!signal.aborted)
          log.warn({ err: error, tracker }, "the sweep failed; the next one covers its time");
      }
    }),
  );
}

/** Offers every run's job again, which does nothing unless the job has somehow gone, and keeps sessions alive. */
export async function tendRuns({ config, redis, queues, dispatcher }: Node): Promise<void> {
  for await (const dispatch of dispatchesIn(redis, "running")) {
    const { id, run, session, state, updatedAt } = dispatch;
    if (run) await queues.add(runJob(dispatch, run.id, run.stage));
    // Nodes that notice the same silence name the same event.
    if (session !== null && !hasEnded(state) && Date.now() - updatedAt > config.limits.heartbeat)
      await dispatcher.apply(id, `${id}:heartbeat:${updatedAt}`, { type: "heartbeat" });
  }
}

export async function expireDispatches({ config, redis, dispatcher }: Node): Promise<void> {
  const endedBefore = Date.now() - config.retention.dispatches;
  for (const id of await idsEndedBefore(redis, endedBefore, EXPIRY_BATCH)) {
    await dispatcher.apply(id, randomUUID(), { type: "expired", endedBefore });
  }
}
