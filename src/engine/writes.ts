import { randomUUID } from "node:crypto";
import { CredentialsError, messageOf, RateLimitError } from "../common/errors.js";
import { dispatchIdOf } from "../dispatch/model/dispatch.js";
import type { UpkeepEvent } from "../dispatch/model/events.js";
import type { Issue } from "../dispatch/model/issue.js";
import { hasEnded } from "../dispatch/model/states.js";
import { markDropped } from "../store/dispatches/journal.js";
import { nextWrite, type NextWrite } from "../store/dispatches/pending-writes.js";
import { loadDispatch } from "../store/dispatches/queries.js";
import type { PendingWrite } from "../store/dispatches/records.js";
import { recordIgnored } from "../store/ignored.js";
import { type JobContext, retryJob } from "../store/queues/retry.js";
import { upkeepJob, writesJobSchema } from "./jobs.js";
import type { Services } from "./services.js";

const HOUR_MS = 60 * 60 * 1000;

/** Sends one dispatch's tracker writes, in order, until none is left. */
export async function sendWrites(services: Services, context: JobContext): Promise<void> {
  const { dispatchId } = writesJobSchema.parse(context.job.data);
  for (;;) {
    const next = await nextWrite(services.redis, dispatchId);
    if (!next) return;
    const { id, issue, write } = next.pending;
    const alertFailure = (error: unknown, what: string, cause: string): Promise<void> => {
      const detail = `${what}: ${services.redact(messageOf(error))}`;
      return alert(services, dispatchId, { reason: "write_failed", detail, cause });
    };
    await retryJob(context, {
      id,
      log: services.log.child({ issue: issue.identifier, write: write.kind }),
      attempt: async () => {
        try {
          // Recovery may have dropped this write, so read the list again.
          if (await services.recovery.check(await ownIssueOf(services, dispatchId, issue), context.signal))
            return;
          if (!isOutdated(next) && (await isAllowed(services, dispatchId, next)))
            await send(services, dispatchId, next, context.signal);
        } catch (error) {
          // A failing reaction or progress line must not delay the verdict behind it.
          if (next.pending.expendable && write.kind !== "comment" && !context.signal.aborted) {
            services.log.debug({ err: error, issue: issue.identifier }, "dropped an expendable write");
            return next.finish();
          }
          if (!(error instanceof RateLimitError) && !context.signal.aborted)
            await next.recordFailure(services.redact(messageOf(error)));
          // The issue cannot be told that writes to it fail, so send a ping.
          if (error instanceof CredentialsError)
            await alertFailure(error, "Writes wait for working credentials", `${issue.tracker}:${hour()}`);
          throw error;
        }
        if (write.kind === "merge-status" && write.delayId !== undefined)
          await services.dispatcher.apply(dispatchId, id, {
            type: "merge-announced",
            delayId: write.delayId,
          });
        await next.finish();
      },
      giveUp: async (error) => {
        await alertFailure(error, "A write to the issue was set aside", `write:${dispatchId}:${hour()}`);
        await next.setAside(services.redact(messageOf(error)));
      },
    });
  }
}

/** A write may go to the dispatch's pull request, but the memo that tells of a restore is on its issue. */
async function ownIssueOf({ redis }: Services, dispatchId: string, place: Issue): Promise<Issue> {
  if (dispatchIdOf(place) === dispatchId) return place;
  return (await loadDispatch(redis, dispatchId)).dispatch?.issue ?? place;
}

/**
 * Whether a later status replaces this one. The first status is always sent, so that it sits at the top of the
 * thread.
 */
function isOutdated({ pending: { write, issue }, later }: NextWrite): boolean {
  if (write.kind === "merge-status")
    return later.some((other) => other.write.kind === "merge-status" && other.issue.id === issue.id);
  if (write.kind !== "status" || write.state === "dispatched") return false;
  const isProgress = !hasEnded(write.state) && write.state !== "waiting";
  // A progress line may itself be dropped, so it replaces only another progress line.
  const replaces = (other: PendingWrite): boolean =>
    other.write.kind === "status" && (!other.expendable || write.activity !== undefined);
  return (isProgress || write.session === null) && later.some(replaces);
}

/** Over `commentsPerHour`, an expendable comment is dropped and any other waits. */
async function isAllowed(services: Services, dispatchId: string, { pending }: NextWrite): Promise<boolean> {
  if (pending.write.kind !== "comment") return true;
  const limit = services.config.limits.commentsPerHour;
  try {
    await services.shared.takeSlot(`comments:${dispatchId}`, [{ limit, perMs: HOUR_MS }], pending.id);
    return true;
  } catch (error) {
    if (!(error instanceof RateLimitError)) throw error;
    const detail = `The bot has commented ${limit} times on this issue within an hour, which looks like a loop.`;
    const why = { reason: "loop_breaker", detail } as const;
    await alert(services, dispatchId, { ...why, cause: `comments:${dispatchId}:${hour()}` });
    if (!pending.expendable) throw error;
    await recordIgnored(services.redis, { ...why, at: Date.now(), issue: pending.issue.identifier });
    await markDropped(services.redis, dispatchId, pending.id);
    return false;
  }
}

/** Also cleans up if this node froze in the middle of the write and another node sent it too. */
async function send(
  services: Services,
  dispatchId: string,
  next: NextWrite,
  signal: AbortSignal,
): Promise<void> {
  const { id, issue, write } = next.pending;
  const tracker = services.platforms.tracker(issue.tracker);
  await next.countTry();
  try {
    await tracker.write(issue, id, write, signal);
  } finally {
    if (tracker.dropCopies && (await next.tries()) > 1)
      await services.queues.add(upkeepJob(randomUUID(), { task: "drop-copies", issue, writeId: id }));
    // Another node finished this write and may have shown later statuses, which this one has just overwritten.
    if (write.kind === "status" && write.session === null && !(await next.isPending()))
      await services.dispatcher.apply(dispatchId, randomUUID(), { type: "status-doubted" });
  }
}

async function alert(
  { dispatcher }: Services,
  dispatchId: string,
  event: Omit<Extract<UpkeepEvent, { type: "alerted" }>, "type">,
): Promise<void> {
  await dispatcher.apply(dispatchId, `${dispatchId}:${event.cause}`, { type: "alerted", ...event });
}

function hour(): number {
  return Math.floor(Date.now() / HOUR_MS);
}
