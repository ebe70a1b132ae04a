import { setMaxListeners } from "node:events";
import { Worker } from "bullmq";
import type { Redis } from "ioredis";
import { withOwnSignal } from "../common/own-signal.js";
import { QUEUE_PREFIX } from "../store/keys.js";
import type { Workshop } from "../stages/deps.js";
import { runChores } from "./sweeps/chores.js";
import { watchFences } from "./runs/fences.js";
import { Fetches } from "./runs/fetches.js";
import { HandIn } from "./runs/hand-in.js";
import { handleLetter } from "./intake/inbox.js";
import type { Node } from "./services.js";
import type { JobContext } from "./queues/retry.js";
import { createPinger } from "../escalation/pings.js";
import type { QueueName } from "./queues/queues.js";
import { carryOutRun } from "./runs/run.js";
import { carryOutUpkeep } from "./sweeps/upkeep.js";
import { sendWrites } from "./writes.js";

/** For queues whose jobs mostly wait on the network. */
const LIGHT_CONCURRENCY = 16;

export interface Engine {
  /** Hands the running stages on to other nodes, or to the next start. */
  stop(): Promise<void>;
}

/** `connect` gives a further connection, since a subscription and a blocking read each need their own. */
export async function startEngine(
  node: Node,
  workshop: Workshop,
  connect: () => Promise<Redis>,
): Promise<Engine> {
  const { limits } = node.config;
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const [subscriber, inboxReader] = await Promise.all([connect(), connect()]);
  const raiseFence = await watchFences(node, subscriber);
  const handIn = new HandIn(node, workshop, shutdown.signal);
  const fetches = new Fetches(workshop, raiseFence, shutdown.signal);
  await handIn.resume();

  function work(
    queue: QueueName,
    concurrency: number,
    handle: (node: Node, job: JobContext) => Promise<void>,
  ): Worker {
    const worker = new Worker<unknown>(
      queue,
      (job) =>
        withOwnSignal(shutdown.signal, (signal) =>
          handle(node, { job, signal, retryDelayMs: limits.retryDelay }),
        ),
      {
        connection: node.redis,
        prefix: QUEUE_PREFIX,
        concurrency,
        lockDuration: limits.lease,
        stalledInterval: Math.ceil(limits.lease / 2),
        // The core counts lost runs and escalates them. BullMQ would drop the job without a word.
        maxStalledCount: Number.MAX_SAFE_INTEGER,
      },
    );
    worker.on("error", (error) => node.log.debug({ err: error, queue }, "queue error"));
    worker.on("failed", (job, error) => node.log.error({ err: error, queue, job: job?.id }, "job failed"));
    return worker;
  }

  const run = (_: Node, job: JobContext): Promise<void> =>
    workshop.sparingMirrors(() => carryOutRun({ node, workshop, raiseFence, fetches, handIn }, job));
  const pinger = createPinger(node);
  const pings: Worker = work("pings", pinger.concurrency, (_, job) => {
    // A reload may have added channels.
    pings.concurrency = pinger.concurrency;
    return pinger.handle(job);
  });
  const workers = [
    work("events", LIGHT_CONCURRENCY, handleLetter),
    work("errands", LIGHT_CONCURRENCY, run),
    work("agents", limits.concurrency, run),
    work("writes", LIGHT_CONCURRENCY, sendWrites),
    work("upkeep", LIGHT_CONCURRENCY, (_, job) =>
      workshop.sparingMirrors(() => carryOutUpkeep(node, workshop, job)),
    ),
    pings,
  ];
  const chores = runChores(node, workshop, inboxReader, shutdown.signal);

  return {
    async stop() {
      const closing = workers.map((worker) => worker.close());
      shutdown.abort();
      inboxReader.disconnect();
      await Promise.all([...closing, chores]);
      await handIn.idle();
      await workshop.cleared();
    },
  };
}
