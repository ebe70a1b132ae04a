import { randomUUID } from "node:crypto";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { refsOnDroppedCommits } from "../../git/mirror/checkpoints.js";
import { checkpointRef } from "../../git/mirror/mirror.js";
import type { StageDeps } from "../../stages/deps.js";
import type { RunResult } from "../../stages/disk/kept-results.js";
import { upkeepJob } from "../jobs.js";
import type { Services } from "../services.js";

/**
 * A base is usually force-pushed to remove something, which older checkpoints would keep on the remote. Deletes
 * them once this run's checkpoint, which includes their work, is both pushed and stored.
 */
export async function dropLostHistory(
  { queues, log }: Services,
  stageDeps: StageDeps,
  { id, target, checkpoint: latest }: Dispatch,
  { runId, base }: RunResult,
  signal: AbortSignal,
): Promise<void> {
  if (!target || base === undefined || latest?.ref !== checkpointRef(id, runId) || latest.rejected) return;
  // Format 1 did not store `afterRun`.
  const { repo, predecessors, afterRun = predecessors === undefined ? 0 : Infinity } = target;
  try {
    const { mirror } = await stageDeps.openRepo(repo, signal);
    const refs = await refsOnDroppedCommits(mirror, id, { latest, base, afterRun });
    if (refs.length > 0) await queues.add(upkeepJob(randomUUID(), { task: "delete-refs", repo, refs }));
  } catch (error) {
    // The run's result is already stored. The next checkpoint tries again.
    log.warn({ err: error, dispatch: id }, "could not look for checkpoints on a base that was rewritten");
  }
}
