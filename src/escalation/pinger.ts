import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { messageOf } from "../common/errors.js";
import type { Config } from "../config/schema/settings.js";
import { recordIgnored } from "../store/ignored.js";
import type { Queues } from "../store/queues/queues.js";
import { type JobContext, postpone, retryJob } from "../store/queues/retry.js";
import type { Ping } from "./channels/channel.js";
import { createChannel } from "./channels/index.js";
import { type EscalationDeps, sendPingOrReminder, sendStatusUpdate, startEscalation } from "./incidents.js";
import { pingJobSchema } from "./jobs.js";
import { type ChannelRoute, mentionsFor, routesOf } from "./routes.js";

/** Concurrent requests to one channel, per node. Further jobs go back to the queue. */
const REQUESTS_PER_CHANNEL = 4;
const BUSY_CHANNEL_DELAY_MS = 500;
/** Extra concurrency for jobs that only talk to Redis. */
const SPARE_CONCURRENCY = 8;

export interface Pinger {
  /** High enough that jobs still run while every channel hangs. */
  readonly concurrency: number;
  handle(context: JobContext): Promise<void>;
}

interface PingerDeps {
  /** Read for each job, since a reload replaces it. */
  readonly config: Config;
  redis: Redis;
  queues: Queues;
  redact(this: void, text: string): string;
  log: Logger;
}

export function createPinger(deps: PingerDeps): Pinger {
  const { redis, queues, redact, log } = deps;
  const sendingByChannel = new Map<string, Set<JobContext>>();

  function recordFailure(issue: string | null, detail: string): Promise<void> {
    return recordIgnored(redis, { at: Date.now(), issue, reason: "ping_failed", detail: redact(detail) });
  }

  async function send(
    context: JobContext,
    { key, settings }: ChannelRoute,
    ping: Ping,
    mentions: string[],
  ): Promise<boolean> {
    const issue = ping.issue.identifier;
    let sent = false;
    await retryJob(context, {
      id: ping.id,
      log: log.child({ issue, channel: key }),
      async attempt() {
        await createChannel(settings).send(ping, mentions, context.signal);
        sent = true;
      },
      giveUp: (error) => recordFailure(issue, messageOf(error)),
    });
    return sent;
  }

  return {
    get concurrency() {
      return deps.config.notify.length * REQUESTS_PER_CHANNEL + SPARE_CONCURRENCY;
    },
    async handle(context) {
      const { config } = deps;
      const task = pingJobSchema.parse(context.job.data);
      const route = routesOf(config).find(({ key }) => key === task.channel);
      if (!route) {
        const ping = task.task === "join" ? task.trouble.ping : "ping" in task ? task.ping : null;
        return recordFailure(
          ping?.issue.identifier ?? null,
          `The channel ${task.channel} is no longer in the config.`,
        );
      }
      const sending = sendingByChannel.get(route.key) ?? new Set();
      sendingByChannel.set(route.key, sending);
      const escalation: EscalationDeps = {
        redis,
        queues,
        route,
        jobId: String(context.job.id),
        postpone: (delayMs) => postpone(context.job, delayMs),
        async deliver(ping, about) {
          if (sending.size >= REQUESTS_PER_CHANNEL) return postpone(context.job, BUSY_CHANNEL_DELAY_MS);
          const mentions = about.length > 0 ? mentionsFor(route.settings, config.people, about) : [];
          sending.add(context);
          return send(context, route, ping, mentions).finally(() => sending.delete(context));
        },
      };
      if (task.task === "join") return startEscalation(escalation, task);
      if (task.task === "ring") return sendPingOrReminder(escalation, task);
      if (task.task === "review") return sendStatusUpdate(escalation, task);
      await escalation.deliver(task.ping, [task.ping]);
    },
  };
}
