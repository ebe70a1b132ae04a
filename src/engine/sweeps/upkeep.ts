import { randomUUID } from "node:crypto";
import { messageOf } from "../../common/errors.js";
import { loadDispatch } from "../../store/dispatches/queries.js";
import { recordIgnored } from "../../store/ignored.js";
import { inspectPullRequest } from "../../stages/inspect.js";
import type { Workshop } from "../../stages/deps.js";
import { type UpkeepTask, upkeepJobSchema } from "../queues/jobs.js";
import { tellLate } from "../late-news.js";
import type { Node } from "../services.js";
import { type JobContext, persevere } from "../queues/retry.js";

/** Tasks beside a dispatch's runs. Each is safe to repeat at any time, so none needs a fence. */
export async function carryOutUpkeep(node: Node, workshop: Workshop, context: JobContext): Promise<void> {
  const task = upkeepJobSchema.parse(context.job.data);
  await persevere(context, {
    id: task.task,
    log: node.log.child({ task: task.task }),
    attempt: () => attempt(node, workshop, task, context.signal),
    giveUp: (error) =>
      recordIgnored(node.redis, {
        at: Date.now(),
        issue: null,
        reason: "upkeep_failed",
        detail: `${context.job.id}: ${node.redact(messageOf(error))}`,
      }),
  });
}

async function attempt(node: Node, workshop: Workshop, task: UpkeepTask, signal: AbortSignal): Promise<void> {
  switch (task.task) {
    case "drop-copies":
      return node.trackers.of(task.issue.tracker).dropCopies?.(task.issue, task.writeId, signal);
    case "tell":
      return tellLate(node, task);
    case "tidy": {
      const { mirror } = await workshop.openRepo(task.repo, signal);
      if (task.branch) await mirror.deleteBranch(task.branch.name, task.branch.head);
      return mirror.deleteCheckpoints(task.dispatchId, task.runCount);
    }
    case "delete-refs":
      return (await workshop.openRepo(task.repo, signal)).mirror.deleteRefs(task.refs);
    case "inspect": {
      const issue = (await loadDispatch(node.redis, task.dispatchId)).dispatch?.issue;
      if (issue) await node.recovery.check(issue, signal);
      const { dispatch } = await loadDispatch(node.redis, task.dispatchId);
      const sight = dispatch && (await inspectPullRequest(workshop, dispatch, signal));
      if (sight) await node.dispatcher.apply(task.dispatchId, randomUUID(), sight);
    }
  }
}
