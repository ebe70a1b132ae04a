import { superviseAgents } from "../../agents/supervision/supervise.js";
import { settlesWithin } from "../../common/settles-within.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Outcome } from "../../dispatch/model/events.js";
import { examVersionOf } from "../../dispatch/model/exam-task.js";
import type { Issue } from "../../dispatch/model/issue.js";
import { readySteps } from "../../dispatch/model/steps.js";
import { agentChoiceKey } from "../../dispatch/rules/runs/working.js";
import type { StageDeps } from "../../stages/deps.js";
import { outageIn } from "../../stages/outage.js";
import { leaveLine } from "../../store/capacity/line.js";
import { releaseSlots } from "../../store/capacity/slots.js";
import { loadExam } from "../../store/exams.js";
import { listLessons } from "../../store/lessons.js";
import { type JobContext, postpone } from "../../store/queues/retry.js";
import { examinersOf } from "../exams/attempt.js";
import { examForAudit, startExamBeside } from "../exams/schedule.js";
import { dispatchFiled } from "../intake/filed.js";
import { applyMissedEvents } from "../intake/inbox.js";
import type { Services } from "../services.js";
import { isSuspended } from "../sweeps/merge-watch.js";
import { type Claim, claimRun } from "./claim.js";
import { executeStage } from "./execute-stage.js";
import type { OpenFence } from "./fences.js";
import { type Fetches, REMOTE_WAIT_MS } from "./fetches.js";
import { storeLessons } from "./lessons.js";
import type { ResultSubmitter } from "./submitter.js";
import { type RunTracking, startTracking } from "./tracking.js";

/** What the runs of one node share. */
export interface RunDeps {
  services: Services;
  stageDeps: StageDeps;
  openFence: OpenFence;
  fetches: Fetches;
  submitter: ResultSubmitter;
}

/** Claims a run, executes its stage behind a fence, and submits the result. */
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
    // Requeuing frees the job's place, and redoes the run if this node dies before the result is stored.
    if (!(await settlesWithin(submitting, REMOTE_WAIT_MS)))
      return postpone(job.job, services.config.limits.lease);
  }
  // The sweep requeues running jobs too, which gives them a place in line again.
  await leaveLine(services.redis, job.job.id ?? "");
}

/** Null if the core does not let the run start. */
async function startAndRun(
  { services, stageDeps, openFence }: RunDeps,
  { dispatchId, runId, queued, admitted, lease: { holder }, fetched }: Claim,
  job: JobContext,
): Promise<{ dispatch: Dispatch; outcome: Outcome } | null> {
  await leaveLine(services.redis, job.job.id ?? "");
  // Opened before the run starts, so that an immediate cancel is not missed.
  const fence = openFence(dispatchId, runId, job.signal);
  let tracking: RunTracking | undefined;
  const ended = new AbortController();
  try {
    const outage = fetched?.status === "rejected" && outageIn(fetched.reason, services.redact);
    const steps = readySteps(queued?.steps ?? []).map(agentChoiceKey);
    const agents = admitted.candidates.map(({ agent }) => agent);
    const { dispatch } = await services.dispatcher.apply(
      dispatchId,
      holder,
      outage ? { type: "run-deferred", runId, outage } : { type: "run-started", runId, steps, agents },
    );
    if (outage || dispatch?.run?.id !== runId) return null;

    const { run } = dispatch;
    const log = services.log.child({ issue: dispatch.issue.identifier, stage: run.stage, run: runId });
    tracking = startTracking(services, dispatch, run, log);
    const { tell, track, trackAgent } = tracking;
    const running = { dispatch, run, log, tell };
    const agentDeps = { ...stageDeps, redis: services.redis };
    const supervision = superviseAgents(agentDeps, admitted, { ...running, holder, track: trackAgent });
    const context = {
      ...running,
      track,
      agents: supervision.agents,
      signal: fence.signal,
      confirmCurrent: fence.confirm,
      heads: () =>
        fetched?.status === "fulfilled"
          ? Promise.resolve(fetched.value)
          : Promise.reject(fetched?.reason ?? new Error(`Nothing is fetched for the stage ${run.stage}.`)),
      lessons: (repo: string) => listLessons(services.redis, repo),
      storedExam: () => loadExam(services.redis, dispatchId, examVersionOf(dispatch)),
      isSuspended: (repo: string) => isSuspended(services, repo, fence.signal),
      applyMissedEvents: () => applyMissedEvents(services, dispatch, fence.signal),
      dispatchIssue: (issue: Issue) => dispatchFiled(services, issue, dispatch.round.by),
      exam:
        examinersOf(services.config, dispatch).length === 0
          ? undefined
          : (current: Dispatch, base: string) => {
              const signal = AbortSignal.any([fence.signal, ended.signal]);
              const request = {
                dispatch: current,
                base: () => Promise.resolve(base),
                held: admitted.slots,
                signal,
              };
              return examForAudit({ services, stageDeps }, request, track);
            },
    };
    void startExamBeside(services, dispatch, trackAgent, ended.signal);
    const startedAt = performance.now();
    if (run.stage === "deliver") await storeLessons(services, dispatch);
    const outcome = await executeStage(stageDeps, context);
    services.metrics.countRun(run.stage, outcome, performance.now() - startedAt);
    supervision.end();
    return { dispatch, outcome };
  } finally {
    ended.abort();
    tracking?.end();
    fence.release();
  }
}
