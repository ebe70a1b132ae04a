import { randomUUID } from "node:crypto";
import { runAudit } from "../audit/stage.js";
import { messageOf, PermanentError, RateLimitError } from "../common/errors.js";
import { mapStrings } from "../common/map-strings.js";
import type { Failure, Stage } from "../dispatch/dispatch.js";
import type { Outcome } from "../dispatch/events.js";
import { deliver } from "../work/deliver.js";
import { readTask } from "../work/read.js";
import { type StageContext, StageError, type StageRunner } from "../work/stage.js";
import { runStep } from "../work/step.js";
import type { Workshop } from "../work/workshop.js";
import type { RaiseFence } from "./fences.js";
import { runJobSchema } from "./jobs.js";
import type { Node } from "./node.js";
import type { JobContext } from "./persevere.js";

/** How each stage runs, and what an error that has no name of its own means there. */
const STAGES: Record<Stage, { runner: StageRunner } & Omit<Failure, "output">> = {
  read: { runner: readTask, fault: "task_unreadable", detail: "The issue could not be read." },
  step: { runner: runStep, fault: "infrastructure", detail: "The service could not run or save the work." },
  audit: { runner: runAudit, fault: "infrastructure", detail: "The service could not run the audit." },
  deliver: {
    runner: deliver,
    fault: "delivery_failed",
    detail: "The work passed, but could not be delivered.",
  },
};

/** Claims a run, carries out its stage behind a fence, and reports how it ended. */
export async function carryOutRun(
  node: Node,
  workshop: Workshop,
  raiseFence: RaiseFence,
  job: JobContext,
): Promise<void> {
  const { dispatchId, runId } = runJobSchema.parse(job.job.data);
  // Raised before the claim, so that a cancel straight after it is not missed.
  const fence = raiseFence(dispatchId, runId, job.signal);
  try {
    const { dispatch } = await node.dispatcher.apply(dispatchId, randomUUID(), {
      type: "run-started",
      runId,
    });
    if (dispatch?.run?.id !== runId) return;

    const { run } = dispatch;
    const log = node.log.child({ issue: dispatch.issue.identifier, stage: run.stage, run: runId });
    const outcome = await outcomeOf(workshop, {
      dispatch,
      run,
      log,
      signal: fence.signal,
      confirmCurrent: fence.confirm,
    });
    // The task is the team's own text, and must reach the agents as they wrote it.
    const safe = outcome.type === "task-read" ? outcome : mapStrings(outcome, node.redact);
    await node.dispatcher.apply(dispatchId, `${dispatchId}:${runId}`, { ...safe, runId });
  } finally {
    fence.release();
  }
}

async function outcomeOf(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { runner, fault, detail } = STAGES[context.run.stage];
  try {
    return await runner(workshop, context);
  } catch (error) {
    if (context.signal.aborted) {
      context.log.info({ cause: messageOf(context.signal.reason) }, "run stopped");
      return { type: "run-interrupted", resumeInMs: 0 };
    }
    if (error instanceof RateLimitError) return { type: "run-interrupted", resumeInMs: error.retryAfterMs };
    if (error instanceof StageError) {
      context.log.warn(error.failure, "run failed");
      return { type: "run-failed", failure: error.failure, permanent: false, ...error.extra };
    }
    context.log.error({ err: error }, "run failed");
    const failure = { fault, detail, output: messageOf(error) };
    return { type: "run-failed", failure, permanent: error instanceof PermanentError };
  }
}
