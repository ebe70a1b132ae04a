import type { Redis } from "ioredis";
import { pause } from "../common/pause.js";
import { removeIdleHomes } from "../crew/homes.js";
import { stateSchema, hasEnded } from "../dispatch/states.js";
import { listDispatches } from "../store/dispatches.js";
import { awaitLetters, removeLetters } from "../store/inbox.js";
import { runJob } from "./jobs.js";
import type { Node } from "./node.js";

const HOUR_MS = 60 * 60 * 1000;
const PAUSE_AFTER_ERROR_MS = 1000;

/** The loops that every worker node runs beside its jobs. Each is harmless when several nodes run it at once. */
export async function runChores(node: Node, inboxReader: Redis, signal: AbortSignal): Promise<void> {
  const { lease, sweep } = node.config.limits;

  async function repeat(name: string, pauseMs: number, chore: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      try {
        await chore();
        if (pauseMs > 0) await pause(pauseMs, signal);
      } catch (error) {
        if (!signal.aborted) node.log.warn({ err: error, chore: name }, "chore failed");
        await pause(PAUSE_AFTER_ERROR_MS, signal);
      }
    }
  }

  await Promise.all([
    repeat("inbox", 0, () => emptyInbox(node, inboxReader)),
    repeat("outbox", lease / 2, () => node.dispatcher.sweepOutbox(Date.now() - lease / 2)),
    repeat("homes", HOUR_MS, () => removeIdleHomes(node.config.dataDir)),
    repeat("revival", sweep, () => reviveRuns(node)),
  ]);
}

/** A letter is removed only once it is a job. A crash in between queues the same job id again. */
async function emptyInbox({ redis, queues }: Node, reader: Redis): Promise<void> {
  const letters = await awaitLetters(reader);
  await Promise.all(
    letters.map(({ id, letter }) => queues.add({ queue: "events", id: `letter-${id}`, data: letter })),
  );
  await removeLetters(
    redis,
    letters.map(({ id }) => id),
  );
}

/** Offers every live run's job again, which does nothing unless the job has somehow gone. */
async function reviveRuns({ redis, queues }: Node): Promise<void> {
  for (const state of stateSchema.options.filter((option) => !hasEnded(option))) {
    let cursor: string | undefined;
    do {
      const page = await listDispatches(redis, { state, cursor, limit: 200 });
      for (const dispatch of page.items) {
        if (dispatch.run) await queues.add(runJob(dispatch, dispatch.run.id, dispatch.run.stage));
      }
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
  }
}
