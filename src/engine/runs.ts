import { randomUUID } from "node:crypto";
import { pause } from "../common/pause.js";
import { admit, type Admitted } from "../crew/admission.js";
import { startShift } from "../crew/shift.js";
import { type Dispatch, needsAgents } from "../dispatch/dispatch.js";
import type { Progress, RunEvent } from "../dispatch/events.js";
import type { Issue } from "../dispatch/issue.js";
import { readySteps } from "../dispatch/steps.js";
import { crewKey } from "../dispatch/working.js";
import { loadDispatch } from "../store/dispatches.js";
import { describeFullRedis } from "../store/health.js";
import { listLessons } from "../store/lessons.js";
import { leaveLine, rankInLine } from "../store/line.js";
import { releaseSlots } from "../store/slots.js";
import { lackOfRoom } from "../work/disk.js";
import type { Workshop } from "../work/workshop.js";
import type { RaiseFence } from "./fences.js";
import { runJobSchema } from "./jobs.js";
import { learnFrom } from "./learning.js";
import type { Node } from "./node.js";
import { dispatchFiled } from "./operator.js";
import { type JobContext, postpone } from "./persevere.js";
import { tellProgress } from "./progress.js";
import { recoverBeforeRun } from "./recover-run.js";
import { outcomeOf } from "./stages.js";

/** Runs that wait for a slot all ask again on the same tick, and so in order of priority. */
const TICK_MS = 500;
/** Those far back in line ask less often, so that thousands of them do not keep Redis busy. */
const RUNS_PER_TICK = 10;
const MOST_TICKS = 120;
/** How often nodes with a full disk pass a run on, before one lets it fail and so tells the people on the issue. */
const FULL_DISK_PASSES = 10;
const NO_AGENTS: Admitted = { type: "admitted", candidates: [], slots: [] };

/** Claims a run, carries out its stage behind a fence, and reports how it ended. */
export async function carryOutRun(
  node: Node,
  workshop: Workshop,
  raiseFence: RaiseFence,
  job: JobContext,
): Promise<void> {
  const { dispatchId, runId } = runJobSchema.parse(job.job.data);
  const holder = randomUUID();
  await recoverBeforeRun(node, dispatchId, job);
  const { dispatch: queued } = await loadDispatch(node.redis, dispatchId);
  const admitted = await awaitTurn(node, queued, runId, holder, job);
  await leaveLine(node.redis, job.job.id ?? "");

  // Raised before the claim, so that a cancel straight after it is not missed.
  const fence = raiseFence(dispatchId, runId, job.signal);
  try {
    const steps = readySteps(queued?.steps ?? []).map(crewKey);
    const agents = admitted.candidates.map(({ agent }) => agent);
    const { dispatch } = await node.dispatcher.apply(dispatchId, holder, {
      type: "run-started",
      runId,
      steps,
      agents,
    });
    if (dispatch?.run?.id !== runId) return await releaseSlots(node.redis, admitted.slots, holder);

    const { run } = dispatch;
    const log = node.log.child({ issue: dispatch.issue.identifier, stage: run.stage, run: runId });
    const tell = (progress: Progress): Promise<void> => tellProgress(node, dispatch, runId, progress);
    const shift = startShift({ ...workshop, redis: node.redis }, admitted, {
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
      tell,
      lessons: (repo: string) => listLessons(node.redis, repo),
      dispatchIssue: (issue: Issue) => dispatchFiled(node, issue, dispatch.round.by),
    };
    const startedAt = performance.now();
    if (run.stage === "deliver") await learnFrom(node, dispatch);
    const outcome = await outcomeOf(workshop, context);
    node.metrics.countRun(run.stage, outcome, performance.now() - startedAt);
    const spent = await shift.end();
    await handIn(node, dispatchId, { ...outcome, runId, spent }, job.signal);
  } finally {
    fence.release();
    // The sweep offers running jobs again too, which puts them back in line.
    await leaveLine(node.redis, job.job.id ?? "");
  }
}

/** The outcome of an hour's work is worth waiting for room in Redis. */
async function handIn(node: Node, dispatchId: string, event: RunEvent, shutdown: AbortSignal): Promise<void> {
  for (;;) {
    try {
      await node.dispatcher.apply(dispatchId, `${dispatchId}:${event.runId}`, event);
      return;
    } catch (error) {
      const full = describeFullRedis(error);
      if (full === null || shutdown.aborted) throw error;
      node.log.error({ dispatch: dispatchId }, full);
      await pause(node.config.limits.lease / 4, shutdown);
    }
  }
}

/** A run that cannot start yet goes back to its queue, and holds nothing meanwhile. */
async function awaitTurn(
  node: Node,
  dispatch: Dispatch | null,
  runId: string,
  holder: string,
  { job }: JobContext,
): Promise<Admitted> {
  const run = dispatch?.run;
  // The claim deals with a run that is over, or that another node has lost.
  if (!dispatch || run?.id !== runId || run.started || !needsAgents(run.stage)) return NO_AGENTS;

  const full = job.attemptsStarted <= FULL_DISK_PASSES && (await lackOfRoom(node.config));
  if (full) {
    node.log.error({ issue: dispatch.issue.identifier }, `${full.detail} The run is left for another node.`);
    return postpone(job, node.config.limits.retryDelay);
  }

  const admission = await admit(node, dispatch, run, holder);
  if (admission.type === "admitted") return admission;
  if (admission.type === "busy") {
    const pressing = dispatch.triage.urgency === "urgent" || dispatch.triage.urgency === "high";
    const ticks = pressing ? 0 : Math.floor((await rankInLine(node.redis, job.id ?? "")) / RUNS_PER_TICK);
    return postpone(job, (1 + Math.min(ticks, MOST_TICKS)) * TICK_MS - (Date.now() % TICK_MS));
  }
  if (admission.reason !== dispatch.reason)
    await node.dispatcher.apply(dispatch.id, holder, { ...admission, runId });
  return postpone(job, Math.max(node.config.limits.retryDelay, TICK_MS));
}
