import { randomUUID } from "node:crypto";
import { RateLimitError } from "../../common/errors.js";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import type { Progress } from "../../dispatch/model/events.js";
import { balanceOf } from "../../store/capacity/ledger.js";
import type { Services } from "../services.js";

/** For all dispatches on a tracker together: a quarter of the smallest quota of any, so that verdicts always have room. */
const PROGRESS_ALLOWANCE = [{ limit: 100, perMs: 10 * 60 * 1000 }];

/** Progress is optional, so a failure to report it does not fail the run. */
export async function reportProgress(
  services: Services,
  { id, issue }: Dispatch,
  runId: string,
  progress: Progress,
): Promise<void> {
  try {
    if ("activity" in progress)
      await services.shared.takeSlot(`progress on ${issue.tracker}`, PROGRESS_ALLOWANCE);
    const spent = (await balanceOf(services.redis, id)).dispatch;
    await services.dispatcher.apply(id, randomUUID(), { ...progress, runId, spent });
  } catch (error) {
    services.log[error instanceof RateLimitError ? "debug" : "warn"](
      { err: error, issue: issue.identifier },
      "progress was not shown",
    );
  }
}
