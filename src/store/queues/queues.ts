import { type JobsOptions, Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { z } from "zod";
import { urgencySchema } from "../../dispatch/model/triage.js";
import { placeInLine } from "../capacity/line.js";
import type { OutboxJob } from "../dispatches/records.js";
import { QUEUE_PREFIX } from "../keys.js";

export type QueueName = OutboxJob["queue"];

export interface Queues {
  /** Adding a job whose id is already queued does nothing. */
  add(job: OutboxJob): Promise<void>;
  /** `ageMs` is how long the next job has been ready to run. */
  measure(queue: QueueName): Promise<Record<"waiting" | "active" | "delayed" | "ageMs", number>>;
  close(): Promise<void>;
}

/** The part of a run's job that decides its priority. */
const prioritySchema = z.object({ stage: z.string(), repo: z.string(), urgency: urgencySchema });

/** Priorities per urgency. BullMQ has about two million in all. */
const PLACES = 500_000;

/** Handlers do their own retrying. BullMQ retries only a handler that could not even reach Redis, and never drops its job. */
const DEFAULTS: JobsOptions = {
  attempts: Number.MAX_SAFE_INTEGER,
  backoff: { type: "fixed", delay: 1000 },
  removeOnComplete: true,
  removeOnFail: true,
};

/** The upkeep tasks that read everything afresh, so that one run serves every event before it. */
const COVERING_TASKS = ["inspect", "read-pull", "mark-pull", "mark-group", "watch-merges", "drop-copies"];

export function createQueues(connection: Redis, log: Logger): Queues {
  const open = new Map<QueueName, Queue>();

  function queueNamed(name: QueueName): Queue {
    const known = open.get(name);
    if (known) return known;
    const queue = new Queue(name, { connection, prefix: QUEUE_PREFIX, defaultJobOptions: DEFAULTS });
    queue.on("error", (error) => log.debug({ err: error, queue: name }, "queue error"));
    open.set(name, queue);
    return queue;
  }

  return {
    async add(job) {
      await queueNamed(job.queue).add(job.queue, job.data, {
        jobId: job.id,
        delay: job.delayMs,
        ...(await optionsFor(connection, job)),
      });
    },
    async measure(name) {
      const queue = queueNamed(name);
      const counts = await queue.getJobCounts("waiting", "prioritized", "active", "delayed");
      const { waiting = 0, prioritized = 0, active = 0, delayed = 0 } = counts;
      const next = await queue.getJobs(["waiting", "prioritized"], 0, 0, true);
      const ages = next
        .filter(Boolean)
        .map(
          ({ timestamp, processedOn, opts }) => Date.now() - (processedOn ?? timestamp + (opts.delay ?? 0)),
        );
      return { waiting: waiting + prioritized, active, delayed, ageMs: Math.max(0, ...ages) };
    },
    async close() {
      await Promise.all([...open.values()].map((queue) => queue.close()));
    },
  };
}

async function optionsFor(redis: Redis, { queue, id, data }: OutboxJob): Promise<JobsOptions> {
  switch (queue) {
    case "writes":
      // One job at a time empties a dispatch's list, which keeps its writes in order on any number of nodes.
      return { deduplication: { id: String(data.dispatchId), keepLastIfActive: true } };
    case "pings":
      // Nothing else stops a ping from going out twice if the outbox offers it again.
      return { removeOnComplete: { age: 3600 } };
    case "upkeep": {
      const subject = upkeepSubjectOf(data);
      return subject === null ? {} : { deduplication: { id: subject, keepLastIfActive: true } };
    }
    case "agents":
      return { priority: await priorityOf(redis, id, data) };
    case "events":
    case "errands":
      return {};
  }
}

/** A job is dropped while another with the same subject waits, since that one covers it. Null if none covers it. */
function upkeepSubjectOf(data: OutboxJob["data"]): string | null {
  const { task, dispatchId, writeId, repo, number, forHostQueue } = data;
  if (!COVERING_TASKS.includes(String(task))) return null;
  const parts = [task, writeId ?? dispatchId, repo, number, forHostQueue];
  return parts.filter(Boolean).map(String).join("-");
}

/** By urgency; then audits, so that work is finished before more is begun; then the repos in turn. */
async function priorityOf(redis: Redis, jobId: string, data: unknown): Promise<number> {
  const { stage, repo, urgency } = prioritySchema.parse(data);
  const place = stage === "step" ? await placeInLine(redis, jobId, repo) : 0;
  return urgencySchema.options.indexOf(urgency) * PLACES + 1 + Math.min(place, PLACES - 1);
}
