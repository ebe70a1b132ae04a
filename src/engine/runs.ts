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
import { watchBase } from "../work/watch.js";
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
  watch: { runner: watchBase, fault: "repo_unreachable", detail: "The base branch could not be fetched." },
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
    await node.dispatcher.apply(dispatchId, `${dispatchId}:${runId}`, { ...outcome, runId });
  } finally {
    fence.release();
  }
}

async function outcomeOf(workshop: Workshop, context: StageContext): Promise<Outcome> {
  const { runner, fault, detail } = STAGES[context.run.stage];
  try {
    return await runner(workshop, context);
  } catch (error) {
    const { checkpoint, permanent } = error instanceof StageError ? error.extra : {};
    if (context.signal.aborted) {
      context.log.info({ cause: messageOf(context.signal.reason) }, "run stopped");
      return { type: "run-interrupted", resumeInMs: 0, checkpoint };
    }
    if (error instanceof RateLimitError) return { type: "run-interrupted", resumeInMs: error.retryAfterMs };

    if (error instanceof StageError) context.log.warn(error.failure, "run failed");
    else context.log.error({ err: error }, "run failed");
    const failure = error instanceof StageError ? error.failure : unnamedFailure(error, fault, detail);
    return {
      type: "run-failed",
      failure: { ...mapStrings(failure, workshop.redact), fault: failure.fault },
      permanent: permanent ?? error instanceof PermanentError,
      checkpoint,
    };
  }
}

/** A permanent error says what to fix, so it goes where people read first. */
function unnamedFailure(error: unknown, fault: Failure["fault"], detail: string): Failure {
  const said = messageOf(error);
  if (error instanceof PermanentError && !said.includes("\n"))
    return { fault, detail: `${detail} ${said}`, output: "" };
  return { fault, detail, output: said };
}
