import { randomUUID } from "node:crypto";
import { messageOf } from "../../common/errors.js";
import type { StageDeps } from "../../stages/deps.js";
import { inspectPullRequest } from "../../stages/inspect.js";
import { inspectMerge } from "../../stages/merge/conditions.js";
import type { OnIgnored } from "../../stages/reviews.js";
import { claimTurn } from "../../store/claims.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { recordIgnored } from "../../store/ignored.js";
import { type JobContext, retryJob } from "../../store/queues/retry.js";
import { sendDeferredNotifications } from "../deferred-notifications.js";
import { inspectOtherPull, markMergeGroup } from "../intake/pull-audits.js";
import { upkeepJobSchema, type UpkeepTask } from "../jobs.js";
import { markPull } from "../pull-status.js";
import type { Services } from "../services.js";
import { isSuspended, restoreMerging, watchMerges } from "./merge-watch.js";
import { queueInspection } from "./pull-requests.js";

/** How long an ignored review is remembered, so that each read of its pull request does not list it again. */
const LISTED_MS = 90 * 24 * 3_600_000;

/** Housekeeping outside a dispatch's runs. Each task is safe to repeat at any time, so none needs a fence. */
export async function runUpkeep(
  services: Services,
  stageDeps: StageDeps,
  context: JobContext,
): Promise<void> {
  const task = upkeepJobSchema.parse(context.job.data);
  await retryJob(context, {
    id: task.task,
    log: services.log.child({ task: task.task }),
    attempt: () => attempt(services, stageDeps, task, context.signal),
    giveUp: (error) =>
      recordIgnored(services.redis, {
        at: Date.now(),
        issue: null,
        reason: "upkeep_failed",
        detail: `${context.job.id}: ${services.redact(messageOf(error))}`,
      }),
  });
}

async function attempt(
  services: Services,
  stageDeps: StageDeps,
  task: UpkeepTask,
  signal: AbortSignal,
): Promise<void> {
  switch (task.task) {
    case "drop-copies":
      return services.platforms.tracker(task.issue.tracker).dropCopies?.(task.issue, task.writeId, signal);
    case "tell":
      return sendDeferredNotifications(services, task);
    case "watch-merges":
      return watchMerges(services, stageDeps, task.repo, signal);
    case "restore-merging":
      return restoreMerging(services, task, signal);
    case "tidy": {
      const { mirror } = await stageDeps.openRepo(task.repo, signal);
      if (task.branch) await mirror.deleteBranch(task.branch.name, task.branch.head);
      return mirror.deleteCheckpoints(task.dispatchId, task.runCount);
    }
    case "read-pull":
      return inspectOtherPull(services, { repo: task.repo, number: task.number }, signal);
    case "mark-pull":
      return markPull(services, task.dispatchId, signal);
    case "mark-group":
      return markMergeGroup(services, task.dispatchId, signal);
    case "delete-refs":
      return (await stageDeps.openRepo(task.repo, signal)).mirror.deleteRefs(task.refs);
    case "inspect-later":
      return queueInspection(services, task.dispatchId);
    case "inspect": {
      const issue = (await loadDispatch(services.redis, task.dispatchId)).dispatch?.issue;
      if (issue) await services.recovery.check(issue, signal);
      const { dispatch } = await loadDispatch(services.redis, task.dispatchId);
      if (dispatch?.pullAudit && dispatch.target)
        return inspectOtherPull(
          services,
          { repo: dispatch.target.repo, number: dispatch.pullAudit.number },
          signal,
        );
      const onIgnored: OnIgnored = async (key, why) => {
        if (await claimTurn(services.redis, `ignored:${key}`, LISTED_MS))
          await recordIgnored(services.redis, { ...why, at: Date.now(), issue: issue?.identifier ?? null });
      };
      const event = dispatch && (await inspectPullRequest(stageDeps, dispatch, onIgnored, signal));
      if (!event) return;
      const merging = {
        isSuspended: (repo: string) => isSuspended(services, repo, signal),
        forHostQueue: task.forHostQueue ?? false,
      };
      // If the conditions cannot be read, reviews and pushes are still acted on.
      const complete = await inspectMerge(stageDeps, dispatch, event, merging, signal).catch(
        async (error: unknown) => {
          await services.dispatcher.apply(task.dispatchId, randomUUID(), event);
          throw error;
        },
      );
      await services.dispatcher.apply(task.dispatchId, randomUUID(), complete);
    }
  }
}
