import { randomUUID } from "node:crypto";
import { RateLimitError } from "../../common/errors.js";
import { outageIn } from "../../stages/outage.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { type JobContext, postpone } from "../../store/queues/retry.js";
import type { Services } from "../services.js";

/** A job from a backup may be for work that is long finished, so no run starts before its issue has been looked at. */
export async function recoverBeforeRun(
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
      "a run waits for a look at its issue",
    );
    const outage = outageIn(error, services.redact);
    // A run that has started may be some node's still, and only that node can end it.
    if (outage && !dispatch.run.started)
      await services.dispatcher.apply(dispatchId, randomUUID(), { type: "run-deferred", runId, outage });
    return postpone(context.job, error instanceof RateLimitError ? error.retryAfterMs : context.retryDelayMs);
  }
}
