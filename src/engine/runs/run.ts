import { randomUUID } from "node:crypto";
import { admit, type Admitted } from "../../agents/supervision/admission.js";
import { superviseAgents } from "../../agents/supervision/supervise.js";
import { settlesWithin } from "../../common/settles-within.js";
import { type Dispatch, needsAgents, type Run } from "../../dispatch/model/dispatch.js";
import type { Outcome, Progress } from "../../dispatch/model/events.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { readySteps } from "../../dispatch/model/steps.js";
import { crewKey } from "../../dispatch/rules/working.js";
import { lackOfRoom } from "../../sandbox/filesystem/free-space.js";
import type { StageDeps } from "../../stages/deps.js";
import { outageIn } from "../../stages/outage.js";
import { leaveLine, rankInLine } from "../../store/capacity/line.js";
import { releaseSlots } from "../../store/capacity/slots.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { listLessons } from "../../store/lessons.js";
import { type JobContext, postpone } from "../../store/queues/retry.js";
import { dispatchFiled } from "../intake/filed.js";
import { runJobSchema } from "../jobs.js";
import { recoverBeforeRun } from "../recovery/recover-run.js";
import type { Services } from "../services.js";
import { executeStage } from "./execute-stage.js";
import type { OpenFence } from "./fences.js";
import { type Fetches, type FetchResult, REMOTE_WAIT_MS } from "./fetches.js";
import { type RunLease, takeRunLease } from "./lease.js";
import { storeLessons } from "./lessons.js";
import { reportProgress } from "./progress.js";
import type { ResultSubmitter } from "./submitter.js";

/** Runs that wait for a slot all ask again on the same tick, and so in order of priority. */
const TICK_MS = 500;
/** Those far back in line ask less often, so that thousands of them do not keep Redis busy. */
const RUNS_PER_TICK = 10;
const MOST_TICKS = 120;
/** How often nodes with a full disk pass a run on, before one lets it fail and so tells the people on the issue. */
const FULL_DISK_PASSES = 10;
const NO_AGENTS: Admitted = { type: "admitted", candidates: [], slots: [] };

/** What the runs of one node share. */
export interface RunDeps {
  services: Services;
  stageDeps: StageDeps;
  openFence: OpenFence;
  fetches: Fetches;
  submitter: ResultSubmitter;
}

interface Claim {
  dispatchId: string;
  runId: string;
  /** The dispatch as it was when the job came up. */
  queued: Dispatch | null;
  admitted: Admitted;
  lease: RunLease;
  fetched: FetchResult | undefined;
}

/** Claims a run, carries out its stage behind a fence, and hands in how it ended. */
export async function executeRun(deps: RunDeps, job: JobContext): Promise<void> {
  const { services } = deps;
  const claim = await claimRun(deps, job);
  if (!claim) return;
  const { dispatchId, runId, admitted, lease, fetched } = claim;

  let ended: { dispatch: Dispatch; outcome: Outcome } | null = null;
  try {
    ended = await startAndRun(deps, claim, job);
  } finally {
    if (!ended)
      await Promise.all([lease.release(), releaseSlots(services.redis, admitted.slots, lease.holder)]);
  }
  if (ended) {
    const base = fetched?.status === "fulfilled" ? fetched.value.base : undefined;
    const result = { dispatchId, runId, holder: lease.holder, base, outcome: ended.outcome };
    const submitting = deps.submitter.submit(ended.dispatch, result, lease);
    // The job makes room for others, and comes back in case this node dies with the result.
    if (!(await settlesWithin(submitting, REMOTE_WAIT_MS)))
      return postpone(job.job, services.config.limits.lease);
  }
  // The sweep offers running jobs again too, which puts them back in line.
  await leaveLine(services.redis, job.job.id ?? "");
}

/** Null if the core does not let the run start. */
async function startAndRun(
  { services, stageDeps, openFence }: RunDeps,
  { dispatchId, runId, queued, admitted, lease: { holder }, fetched }: Claim,
  job: JobContext,
): Promise<{ dispatch: Dispatch; outcome: Outcome } | null> {
  await leaveLine(services.redis, job.job.id ?? "");
  // Raised before the start, so that a cancel straight after it is not missed.
  const fence = openFence(dispatchId, runId, job.signal);
  try {
    const outage = fetched?.status === "rejected" && outageIn(fetched.reason, services.redact);
    const steps = readySteps(queued?.steps ?? []).map(crewKey);
    const agents = admitted.candidates.map(({ agent }) => agent);
    const { dispatch } = await services.dispatcher.apply(
      dispatchId,
      holder,
      outage ? { type: "run-deferred", runId, outage } : { type: "run-started", runId, steps, agents },
    );
    if (outage || dispatch?.run?.id !== runId) return null;

    const { run } = dispatch;
    const log = services.log.child({ issue: dispatch.issue.identifier, stage: run.stage, run: runId });
    const tell = (progress: Progress): Promise<void> => reportProgress(services, dispatch, runId, progress);
    const shift = superviseAgents({ ...stageDeps, redis: services.redis }, admitted, {
      dispatch,
      run,
      holder,
      tell,
      log,
    });
    const context = {
      dispatch,
      run,
      log,
      agents: shift.agents,
      signal: fence.signal,
      confirmCurrent: fence.confirm,
      heads: () =>
        fetched?.status === "fulfilled"
          ? Promise.resolve(fetched.value)
          : Promise.reject(fetched?.reason ?? new Error(`Nothing is fetched for the stage ${run.stage}.`)),
      tell,
      lessons: (repo: string) => listLessons(services.redis, repo),
      dispatchIssue: (issue: Issue) => dispatchFiled(services, issue, dispatch.round.by),
    };
    const startedAt = performance.now();
    if (run.stage === "deliver") await storeLessons(services, dispatch);
    const outcome = await executeStage(stageDeps, context);
    services.metrics.countRun(run.stage, outcome, performance.now() - startedAt);
    shift.end();
    return { dispatch, outcome };
  } finally {
    fence.release();
  }
}

/** A run that cannot start yet goes back to its queue, and holds nothing meanwhile. Null if the run is over. */
async function claimRun({ services, fetches }: RunDeps, context: JobContext): Promise<Claim | null> {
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

  const fetchesFirst = !run.started && run.stage !== "read" && run.stage !== "split";
  if ((fetchesFirst && fetches.isHeldUp(queued)) || (await awaitsFiles(services, queued, holder)))
    return postpone(job, TICK_MS);
  // One that has started before was lost with its node, which the core deals with.
  const admitted =
    run.started || !needsAgents(run.stage)
      ? NO_AGENTS
      : await awaitAgents(services, queued, run, holder, context);

  const fetched = fetchesFirst ? await fetches.fetchFor(queued, run) : undefined;
  const lease = fetched !== null && (await takeRunLease(services, { dispatchId, runId, holder }));
  if (lease) return { dispatchId, runId, queued, admitted, lease, fetched };
  await releaseSlots(services.redis, admitted.slots, holder);
  return postpone(job, fetched === null ? TICK_MS : services.config.limits.lease / 4);
}

/** Whether a worker that was cut short has files on some node that are still on their way to the remote. */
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
  const full = job.attemptsStarted <= FULL_DISK_PASSES && (await lackOfRoom(services.config));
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
