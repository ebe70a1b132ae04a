import type { Redis } from "ioredis";
import { pause } from "../../common/pause.js";
import type { StageDepsFor } from "../../stages/deps.js";
import { claimTurn } from "../../store/claims.js";
import { describeFullRedis } from "../../store/health.js";
import { readInbox, removeFromInbox } from "../../store/inbox.js";
import { sweepOtherPulls } from "../intake/pull-audits.js";
import type { Services } from "../services.js";
import { sweepMerges } from "./merge-watch.js";
import { sweepPullRequests } from "./pull-requests.js";
import { runDueSchedules } from "./schedules.js";
import { expireDispatches, sweepRuns, sweepTrackers } from "./sweeps.js";

const HOUR_MS = 60 * 60 * 1000;
const PAUSE_AFTER_ERROR_MS = 1000;

/** The loops that every worker node runs beside its jobs. Each is harmless when several nodes run it at once. */
export async function runBackgroundLoops(
  services: Services,
  stageDepsFor: StageDepsFor,
  inboxReader: Redis,
  signal: AbortSignal,
): Promise<void> {
  const { lease, sweep, heartbeat } = services.config.limits;

  async function repeat(name: string, pauseMs: number, body: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      try {
        await body();
        if (pauseMs > 0) await pause(pauseMs, signal);
      } catch (error) {
        if (!signal.aborted)
          services.log.warn(
            { err: error, loop: name },
            describeFullRedis(error) ?? "a background loop failed",
          );
        await pause(Math.max(pauseMs, PAUSE_AFTER_ERROR_MS), signal);
      }
    }
  }

  await Promise.all([
    repeat("inbox", 0, () => emptyInbox(services, inboxReader)),
    repeat("outbox", lease / 2, () => services.dispatcher.sweepOutbox(Date.now() - lease / 2)),
    repeat("disk", Math.min(HOUR_MS, sweep * 12), () => stageDepsFor(services.config).clearDisk(signal)),
    repeat("runs", Math.min(sweep, heartbeat), () => sweepRuns(services)),
    ...Object.keys(services.platforms.trackers).map((tracker) =>
      repeat("recovery", Math.min(sweep, lease), () => services.recovery.scanAndMark(tracker, signal)),
    ),
    repeat("schedules", 0, async () => pause(await runDueSchedules({ ...services }, signal), signal)),
    repeat("expiry", sweep, () => expireDispatches(services)),
    // The start-up has just swept. From then on the nodes take turns, which spares the trackers' quotas.
    pause(sweep, signal).then(() =>
      repeat("sweep", sweep, async () => {
        if (!(await claimTurn(services.redis, "sweep", sweep * 0.9))) return;
        await sweepTrackers(services, signal);
        await sweepMerges(services);
        await sweepPullRequests(services);
        await sweepOtherPulls(services, signal);
      }),
    ),
  ]);
}

/** An entry is removed only after its job is queued. A crash in between queues the same job id again. */
async function emptyInbox({ redis, queues }: Services, reader: Redis): Promise<void> {
  const entries = await readInbox(reader);
  await Promise.all(
    entries.map(({ id, entry }) => queues.add({ queue: "events", id: `letter-${id}`, data: entry })),
  );
  const ids = entries.map(({ id }) => id);
  await removeFromInbox(redis, ids);
}
