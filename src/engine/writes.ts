import { randomUUID } from "node:crypto";
import { CredentialsError, messageOf, RateLimitError } from "../common/errors.js";
import type { Upkeep } from "../dispatch/model/events.js";
import { hasEnded } from "../dispatch/model/states.js";
import { recordIgnored } from "../store/ignored.js";
import { markDropped } from "../store/dispatches/journal.js";
import { type NextWrite, nextWrite } from "../store/dispatches/pending-writes.js";
import type { PendingWrite } from "../store/dispatches/records.js";
import { upkeepJob, writesJobSchema } from "./queues/jobs.js";
import type { Node } from "./services.js";
import { type JobContext, persevere } from "./queues/retry.js";

const HOUR_MS = 60 * 60 * 1000;

/** Sends one dispatch's tracker writes, in order, until none is left. */
export async function sendWrites(node: Node, context: JobContext): Promise<void> {
  const { dispatchId } = writesJobSchema.parse(context.job.data);
  for (;;) {
    const next = await nextWrite(node.redis, dispatchId);
    if (!next) return;
    const { id, issue, write } = next.pending;
    const complain = (error: unknown, what: string, cause: string): Promise<void> => {
      const detail = `${what}: ${node.redact(messageOf(error))}`;
      return alert(node, dispatchId, { reason: "write_failed", detail, cause });
    };
    await persevere(context, {
      id,
      log: node.log.child({ issue: issue.identifier, write: write.kind }),
      attempt: async () => {
        try {
          // Recovery changes what is in line.
          if (await node.recovery.check(issue, context.signal)) return;
          if (!isOutdated(next) && (await isAllowed(node, dispatchId, next)))
            await send(node, dispatchId, next, context.signal);
        } catch (error) {
          // No verdict waits behind a reaction or a line of progress.
          if (next.pending.expendable && write.kind !== "comment" && !context.signal.aborted) {
            node.log.debug({ err: error, issue: issue.identifier }, "dropped a write of no consequence");
            return next.finish();
          }
          if (!(error instanceof RateLimitError) && !context.signal.aborted)
            await next.noteFailure(node.redact(messageOf(error)));
          // The tracker is the one place where this cannot be said.
          if (error instanceof CredentialsError)
            await complain(error, "Writes wait for working credentials", `${issue.tracker}:${hour()}`);
          throw error;
        }
        await next.finish();
      },
      giveUp: async (error) => {
        await complain(error, "A write to the issue was set aside", `write:${dispatchId}:${hour()}`);
        await next.setAside(node.redact(messageOf(error)));
      },
    });
  }
}

/** Progress that a later status replaces. The first status is kept, as it takes its place at the top of the thread. */
function isOutdated({ pending: { write }, later }: NextWrite): boolean {
  if (write.kind !== "status" || write.state === "dispatched") return false;
  const isProgress = !hasEnded(write.state) && write.state !== "waiting";
  // A line of progress may itself be dropped, so it stands in only for another.
  const replaces = (other: PendingWrite): boolean =>
    other.write.kind === "status" && (!other.expendable || write.activity !== undefined);
  return (isProgress || write.session === null) && later.some(replaces);
}

/** Past the issue's allowance of comments, one that matters waits for its turn and any other is dropped. */
async function isAllowed(node: Node, dispatchId: string, { pending }: NextWrite): Promise<boolean> {
  if (pending.write.kind !== "comment") return true;
  const limit = node.config.limits.commentsPerHour;
  try {
    await node.shared.takeSlot(`comments:${dispatchId}`, [{ limit, perMs: HOUR_MS }], pending.id);
    return true;
  } catch (error) {
    if (!(error instanceof RateLimitError)) throw error;
    const detail = `The bot has commented ${limit} times on this issue within an hour, which looks like a loop.`;
    await alert(node, dispatchId, {
      reason: "loop_breaker",
      detail,
      cause: `comments:${dispatchId}:${hour()}`,
    });
    if (!pending.expendable) throw error;
    await recordIgnored(node.redis, {
      at: Date.now(),
      issue: pending.issue.identifier,
      reason: "loop_breaker",
      detail,
    });
    await markDropped(node.redis, dispatchId, pending.id);
    return false;
  }
}

/** A node that froze in the middle of a write finishes it when it wakes, after another has taken over. */
async function send(node: Node, dispatchId: string, next: NextWrite, signal: AbortSignal): Promise<void> {
  const { id, issue, write } = next.pending;
  const tracker = node.trackers.of(issue.tracker);
  await next.begin();
  try {
    await tracker.write(issue, id, write, signal);
  } finally {
    if (tracker.dropCopies && (await next.tries()) > 1)
      await node.queues.add(upkeepJob(randomUUID(), { task: "drop-copies", issue, writeId: id }));
    // Once another node has finished this status, it may have shown later ones too.
    if (write.kind === "status" && write.session === null && !(await next.isPending()))
      await node.dispatcher.apply(dispatchId, randomUUID(), { type: "status-doubted" });
  }
}

async function alert(
  { dispatcher }: Node,
  dispatchId: string,
  news: Omit<Extract<Upkeep, { type: "alerted" }>, "type">,
): Promise<void> {
  await dispatcher.apply(dispatchId, `${dispatchId}:${news.cause}`, { type: "alerted", ...news });
}

function hour(): number {
  return Math.floor(Date.now() / HOUR_MS);
}
