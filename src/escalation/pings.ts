import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { messageOf } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import { recordIgnored } from "../store/ignored.js";
import type { Queues } from "../store/queues/queues.js";
import { type JobContext, postpone, retryJob } from "../store/queues/retry.js";
import type { Ping } from "./channels/channel.js";
import { createChannel } from "./channels/index.js";
import { join, type Ladder, review, ring } from "./incidents.js";
import { pingJobSchema } from "./jobs.js";
import { mentionsFor, type Route, routesOf } from "./routes.js";

/** Concurrent requests to one channel, per node. Further jobs go back to the queue. */
const LANES = 4;
const LANE_WAIT_MS = 500;
/** Extra concurrency for jobs that only talk to Redis. */
const SPARE = 8;

export interface Pinger {
  /** High enough that jobs still run while every channel hangs. */
  readonly concurrency: number;
  handle(context: JobContext): Promise<void>;
}

interface PingerDeps {
  config: Config;
  redis: Redis;
  queues: Queues;
  redact(this: void, text: string): string;
  log: Logger;
}

export function createPinger({ config, redis, queues, redact, log }: PingerDeps): Pinger {
  const lanes = new Map<string, Set<JobContext>>();

  function noteFailure(issue: string | null, detail: string): Promise<void> {
    return recordIgnored(redis, { at: Date.now(), issue, reason: "ping_failed", detail: redact(detail) });
  }

  async function send(
    context: JobContext,
    { key, settings }: Route,
    ping: Ping,
    about: Ping[],
  ): Promise<boolean> {
    const issue = ping.issue.identifier;
    const mentions = about.length > 0 ? mentionsFor(settings, config.people, about) : [];
    let sent = false;
    await retryJob(context, {
      id: ping.id,
      log: log.child({ issue, channel: key }),
      async attempt() {
        await createChannel(settings).send(ping, mentions, context.signal);
        sent = true;
      },
      giveUp: (error) => noteFailure(issue, messageOf(error)),
    });
    return sent;
  }

  return {
    get concurrency() {
      return config.notify.length * LANES + SPARE;
    },
    async handle(context) {
      const task = pingJobSchema.parse(context.job.data);
      const route = routesOf(config).find(({ key }) => key === task.channel);
      if (!route) {
        const ping = task.task === "join" ? task.trouble.ping : "ping" in task ? task.ping : null;
        return noteFailure(
          ping?.issue.identifier ?? null,
          `The channel ${task.channel} is no longer in the config.`,
        );
      }
      const sending = lanes.get(route.key) ?? new Set();
      lanes.set(route.key, sending);
      const ladder: Ladder = {
        redis,
        queues,
        route,
        jobId: String(context.job.id),
        postpone: (delayMs) => postpone(context.job, delayMs),
        async deliver(ping, about) {
          if (sending.size >= LANES) return postpone(context.job, LANE_WAIT_MS);
          sending.add(context);
          return send(context, route, ping, about).finally(() => sending.delete(context));
        },
      };
      if (task.task === "join") return join(ladder, task);
      if (task.task === "ring") return ring(ladder, task);
      if (task.task === "review") return review(ladder, task);
      await ladder.deliver(task.ping, [task.ping]);
    },
  };
}
