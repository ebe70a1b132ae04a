import { randomUUID } from "node:crypto";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { refsOnLostHistory } from "../../git/checkpoints.js";
import { checkpointRef } from "../../git/mirror.js";
import type { StageDeps } from "../../stages/deps.js";
import type { RunResult } from "../../stages/disk/kept-results.js";
import { upkeepJob } from "../jobs.js";
import type { Services } from "../services.js";

/**
 * A base is force-pushed to be rid of something, which older checkpoints would keep on the remote. They go once this
 * run's checkpoint, which carries their work on, is both on the remote and in the store.
 */
export async function dropLostHistory(
  { queues, log }: Services,
  stageDeps: StageDeps,
  { id, target, checkpoint: latest }: Dispatch,
  { runId, base }: RunResult,
  signal: AbortSignal,
): Promise<void> {
  if (!target || base === undefined || latest?.ref !== checkpointRef(id, runId) || latest.rejected) return;
  // The first release did not note where the runs for an earlier branch end.
  const { repo, predecessors, afterRun = predecessors === undefined ? 0 : Infinity } = target;
  try {
    const { mirror } = await stageDeps.openRepo(repo, signal);
    const refs = await refsOnLostHistory(mirror, id, { latest, base, afterRun });
    if (refs.length > 0) await queues.add(upkeepJob(randomUUID(), { task: "delete-refs", repo, refs }));
  } catch (error) {
    // The run is handed in, and must not be held up. The next checkpoint looks again.
    log.warn({ err: error, dispatch: id }, "could not look for checkpoints on a base that was rewritten");
  }
}
