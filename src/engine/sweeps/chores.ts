import type { Redis } from "ioredis";
import { pause } from "../../common/pause.js";
import { issueSchema } from "../../dispatch/model/issue.js";
import { claimTurn } from "../../store/claims.js";
import { describeFullRedis } from "../../store/health.js";
import { awaitLetters, removeLetters } from "../../store/inbox.js";
import { listOlderDispatches } from "../../store/dispatches/search.js";
import type { Workshop } from "../../stages/deps.js";
import type { Node } from "../services.js";
import { sweepPullRequests } from "./pull-requests.js";
import { tendSchedules } from "./schedules.js";
import { expireDispatches, sweepTrackers, tendRuns } from "./sweeps.js";

const HOUR_MS = 60 * 60 * 1000;
const PAUSE_AFTER_ERROR_MS = 1000;

/** The loops that every worker node runs beside its jobs. Each is harmless when several nodes run it at once. */
export async function runChores(
  node: Node,
  workshop: Workshop,
  inboxReader: Redis,
  signal: AbortSignal,
): Promise<void> {
  const { lease, sweep, heartbeat } = node.config.limits;

  async function repeat(name: string, pauseMs: number, chore: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      try {
        await chore();
        if (pauseMs > 0) await pause(pauseMs, signal);
      } catch (error) {
        if (!signal.aborted)
          node.log.warn({ err: error, chore: name }, describeFullRedis(error) ?? "chore failed");
        await pause(Math.max(pauseMs, PAUSE_AFTER_ERROR_MS), signal);
      }
    }
  }

  await Promise.all([
    repeat("inbox", 0, () => emptyInbox(node, inboxReader)),
    repeat("outbox", lease / 2, () => node.dispatcher.sweepOutbox(Date.now() - lease / 2)),
    repeat("disk", Math.min(HOUR_MS, sweep * 12), () => workshop.clearDisk(signal)),
    repeat("runs", Math.min(sweep, heartbeat), () => tendRuns(node)),
    ...issueSchema.shape.tracker.options.map((tracker) =>
      repeat("recovery", Math.min(sweep, lease), () => node.recovery.tend(tracker, signal)),
    ),
    repeat("schedules", 0, async () => pause(await tendSchedules(node, signal), signal)),
    repeat("search", sweep, () => listOlderDispatches(node.redis, signal)),
    repeat("expiry", sweep, () => expireDispatches(node)),
    // The start-up has just swept. From then on the nodes take turns, which spares the trackers' quotas.
    pause(sweep, signal).then(() =>
      repeat("sweep", sweep, async () => {
        if (!(await claimTurn(node.redis, "sweep", sweep * 0.9))) return;
        await sweepTrackers(node, signal);
        await sweepPullRequests(node);
      }),
    ),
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
