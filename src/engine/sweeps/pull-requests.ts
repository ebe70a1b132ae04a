import { randomUUID } from "node:crypto";
import type { PullEvent } from "../../platforms/tracker.js";
import { mayMerge } from "../../stages/merge/conditions.js";
import { claimTurn } from "../../store/claims.js";
import { dispatchesIn, findByPull, nextOpenPulls } from "../../store/dispatches/queries.js";
import { upkeepJob } from "../jobs.js";
import type { Services } from "../services.js";

/** An inspection makes four requests. */
const INSPECTIONS_PER_SWEEP = 10;
/** However short the sweep, this keeps inspections under 900 requests a minute, which is the strictest host's limit. */
const LEAST_INTERVAL_MS = 3000;

/** A name is that of a pull request, of its branch, or of a base branch that open ones may now conflict with. */
export async function queueInspections(
  services: Services,
  { names, mergeOnly, forHostQueue }: PullEvent,
): Promise<undefined> {
  const named = await Promise.all(names.map((name) => findByPull(services.redis, name)));
  const found = named.filter((dispatch) => dispatch !== null);
  if (found.length === 0) {
    const bases = names.map((name) => name.toLowerCase());
    for await (const dispatch of dispatchesIn(services.redis, "openPulls")) {
      const { target } = dispatch;
      if (bases.includes(`${target?.repo}:${target?.baseBranch}`.toLowerCase())) found.push(dispatch);
    }
  }
  const concerned = found.filter(
    (dispatch) => !mergeOnly || forHostQueue || mayMerge(services.config, dispatch),
  );
  for (const id of new Set(concerned.map((dispatch) => dispatch.id)))
    await queueInspection(services, id, forHostQueue);
}

/** No feed lists CI results or new conflicts by time, so each sweep inspects the next few open pull requests. */
export async function sweepPullRequests(services: Services): Promise<void> {
  if (!(await claimTurn(services.redis, "pulls", LEAST_INTERVAL_MS))) return;
  for (const id of await nextOpenPulls(services.redis, INSPECTIONS_PER_SWEEP))
    await queueInspection(services, id);
}

function queueInspection(
  { queues, config }: Services,
  dispatchId: string,
  forHostQueue?: boolean,
): Promise<void> {
  return queues.add(
    upkeepJob(randomUUID(), { task: "inspect", dispatchId, forHostQueue }, config.limits.debounce),
  );
}
