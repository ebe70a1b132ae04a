import { DelayedError, type Job } from "bullmq";
import type { Logger } from "pino";
import { z } from "zod";
import { CredentialsError, PermanentError, RateLimitError } from "../../common/errors.js";

const MAX_DELAY_MS = 5 * 60 * 1000;
const GIVE_UP_AFTER_MS = 24 * 60 * 60 * 1000;

/** Stored in the job, so that the retry deadline holds across nodes and restarts. */
const retryStateSchema = z.object({ with: z.string(), since: z.number(), failures: z.number() });
const dataSchema = z.looseObject({ struggle: retryStateSchema.optional() });

export interface RetriedTask {
  /** Distinguishes this task from others in the same job. */
  id: string;
  log: Logger;
  attempt(): Promise<void>;
  giveUp(error: unknown): Promise<void>;
}

export interface JobContext {
  job: Job<unknown>;
  /** Aborts when the node shuts down. */
  signal: AbortSignal;
  retryDelayMs: number;
}

/**
 * Retries a task with exponential backoff for up to a day, unless its error is permanent. Between tries the job goes
 * back to its queue, through BullMQ's `DelayedError`, and occupies no worker.
 */
export async function retryJob({ job, signal, retryDelayMs }: JobContext, task: RetriedTask): Promise<void> {
  try {
    await task.attempt();
  } catch (error) {
    if (signal.aborted) return postpone(job, 0);
    if (error instanceof RateLimitError) return postpone(job, error.retryAfterMs);

    const data = dataSchema.parse(job.data);
    const { since, failures } =
      data.struggle?.with === task.id ? data.struggle : { since: Date.now(), failures: 0 };
    const permanent = error instanceof PermanentError && !(error instanceof CredentialsError);
    if (permanent || Date.now() - since > GIVE_UP_AFTER_MS) {
      task.log.error({ err: error, queue: job.queueName }, "giving up");
      return task.giveUp(error);
    }
    const delayMs = Math.min(retryDelayMs * 2 ** Math.min(failures, 30), MAX_DELAY_MS);
    task.log.warn({ err: error, queue: job.queueName, delayMs }, "failed; trying again later");
    await job.updateData({ ...data, struggle: { with: task.id, since, failures: failures + 1 } });
    return postpone(job, delayMs);
  }
}

export async function postpone(job: Job<unknown>, delayMs: number): Promise<never> {
  await job.moveToDelayed(Date.now() + delayMs, job.token);
  throw new DelayedError();
}
