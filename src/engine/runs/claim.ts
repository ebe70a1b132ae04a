import { randomUUID } from "node:crypto";
import { admit, type Admitted } from "../../agents/supervision/admission.js";
import { RateLimitError } from "../../common/errors.js";
import { type Dispatch, needsAgents, type Run } from "../../dispatch/model/dispatch.js";
import { checkFreeSpace } from "../../sandbox/filesystem/free-space.js";
import type { StageDeps } from "../../stages/deps.js";
import { outageIn } from "../../stages/outage.js";
import { leaveLine, rankInLine } from "../../store/capacity/line.js";
import { releaseSlots } from "../../store/capacity/slots.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { rankInMergeQueue } from "../../store/merge-queue.js";
import { type JobContext, postpone } from "../../store/queues/retry.js";
import { runJobSchema } from "../jobs.js";
import type { Services } from "../services.js";
import type { Fetches, FetchResult } from "./fetches.js";
import { type RunLease, takeRunLease } from "./lease.js";

/** Runs that wait for a slot all retry on the same tick, so the queue takes them in order of priority. */
const TICK_MS = 500;
/** Runs far back in the queue retry less often, so that thousands of them do not keep Redis busy. */
const RUNS_PER_TICK = 10;
const MOST_TICKS = 120;
/** How often a run is left for another node because the disk is full. After that it fails, so that people are told. */
const FULL_DISK_PASSES = 10;
const NO_AGENTS: Admitted = { type: "admitted", candidates: [], slots: [] };

export interface Claim {
  dispatchId: string;
  runId: string;
  /** The dispatch as it was when the job came up. */
  queued: Dispatch | null;
  admitted: Admitted;
  lease: RunLease;
  fetched: FetchResult | undefined;
}

/** A run that cannot start yet goes back to its queue, and holds nothing meanwhile. Null if the run is over. */
export async function claimRun(
  { services, stageDeps, fetches }: { services: Services; stageDeps: StageDeps; fetches: Fetches },
  context: JobContext,
): Promise<Claim | null> {
  const { job } = context;
  const { dispatchId, runId } = runJobSchema.parse(job.data);
  const holder = randomUUID();
  await recoverBeforeRun(services, { dispatchId, runId }, context);
  const { dispatch: queued } = await loadDispatch(services.redis, dispatchId);
  const run = queued?.run;
  if (!queued || run?.id !== runId) {
    await leaveLine(services.redis, job.id ?? "");
    return null;
  }

  const ahead = run.stage === "merge" ? await rankInMergeQueue(services.redis, queued) : 0;
  if (ahead > 0) return postpone(job, Math.min(ahead, MOST_TICKS) * TICK_MS);

  const fetchesFirst = !run.started && run.stage !== "read" && run.stage !== "split";
  if ((fetchesFirst && fetches.isHeldUp(queued)) || (await awaitsFiles(services, queued, holder)))
    return postpone(job, TICK_MS);
  // A run that has started before was lost with its node. The core handles that, and needs no agents for it.
  const admitted =
    run.started || !needsAgents(run.stage)
      ? NO_AGENTS
      : await awaitAgents(services, queued, run, holder, context);

  const fetched = fetchesFirst ? await fetches.fetchFor(stageDeps, queued, run) : undefined;
  const lease = fetched !== null && (await takeRunLease(services, { dispatchId, runId, holder }));
  if (lease) return { dispatchId, runId, queued, admitted, lease, fetched };
  await releaseSlots(services.redis, admitted.slots, holder);
  return postpone(job, fetched === null ? TICK_MS : services.config.limits.lease / 4);
}

/** Whether some node is still pushing the files of a worker that was interrupted. */
async function awaitsFiles(
  services: Services,
  { id, run, cutShort }: Dispatch,
  holder: string,
): Promise<boolean> {
  if (run?.stage !== "step" || cutShort === null) return false;
  const lease = await takeRunLease(services, { dispatchId: id, runId: cutShort, holder });
  await lease?.release();
  return lease === null;
}

async function awaitAgents(
  services: Services,
  dispatch: Dispatch,
  run: Run,
  holder: string,
  { job }: JobContext,
): Promise<Admitted> {
  const full = job.attemptsStarted <= FULL_DISK_PASSES && (await checkFreeSpace(services.config));
  if (full) {
    services.log.error(
      { issue: dispatch.issue.identifier },
      `${full.detail} The run is left for another node.`,
    );
    return postpone(job, services.config.limits.retryDelay);
  }

  const admission = await admit(services, dispatch, run, holder);
  if (admission.type === "admitted") return admission;
  if (admission.type === "busy") {
    const pressing = dispatch.triage.urgency === "urgent" || dispatch.triage.urgency === "high";
    const ticks = pressing ? 0 : Math.floor((await rankInLine(services.redis, job.id ?? "")) / RUNS_PER_TICK);
    return postpone(job, (1 + Math.min(ticks, MOST_TICKS)) * TICK_MS - (Date.now() % TICK_MS));
  }
  if (admission.reason !== dispatch.reason)
    await services.dispatcher.apply(dispatch.id, holder, { ...admission, runId: run.id });
  return postpone(job, Math.max(services.config.limits.retryDelay, TICK_MS));
}

/** A job from a restored backup may be for finished work, so the issue's memo is checked before any run starts. */
async function recoverBeforeRun(
  services: Services,
  { dispatchId, runId }: { dispatchId: string; runId: string },
  context: JobContext,
): Promise<void> {
  const { dispatch } = await loadDispatch(services.redis, dispatchId);
  if (dispatch?.run?.id !== runId) return;
  try {
    await services.recovery.check(dispatch.issue, context.signal);
  } catch (error) {
    services.log.warn(
      { err: error, issue: dispatch.issue.identifier },
      "a run waits until its issue can be read",
    );
    const outage = outageIn(error, services.redact);
    // A started run may still be going on another node, and only that node may end it.
    if (outage && !dispatch.run.started)
      await services.dispatcher.apply(dispatchId, randomUUID(), { type: "run-deferred", runId, outage });
    return postpone(context.job, error instanceof RateLimitError ? error.retryAfterMs : context.retryDelayMs);
  }
}
