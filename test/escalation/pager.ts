import { Queue, Worker } from "bullmq";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import type { Decision } from "../../src/dispatch/decision.js";
import type { Dispatch } from "../../src/dispatch/model/dispatch.js";
import { enter } from "../../src/dispatch/rules/transitions.js";
import { pagingJobs } from "../../src/escalation/paging.js";
import { createPinger } from "../../src/escalation/pinger.js";
import { settingsSchema } from "../../src/service/config.js";
import { toStored } from "../../src/store/dispatches/codec.js";
import { loadDispatch } from "../../src/store/dispatches/queries.js";
import { keys, QUEUE_PREFIX } from "../../src/store/keys.js";
import { createQueues } from "../../src/store/queues/queues.js";
import { dispatchIn, ISSUE } from "../dispatch/builders.js";
import { until } from "../e2e/support/until.js";
import type { TestRedis } from "../support/redis.js";

/** Two nodes' ping workers on one Redis. Every job is offered twice, as the outbox may do. */
export async function startPager(server: TestRedis, settings: object) {
  const config = { ...settingsSchema.parse(settings), file: "", secrets: [] };
  const redis = server.client();
  await redis.flushall();
  await redis.config("SET", "appendfsync", "no");
  const log = pino({ level: "silent" });
  const queues = createQueues(redis, log);
  const options = { connection: server.client({ maxRetriesPerRequest: null }), prefix: QUEUE_PREFIX };
  const queue = new Queue("pings", options);
  const shutdown = new AbortController();
  const workers = [1, 2].map(() => {
    const pinger = createPinger({ config, redis, queues, log, redact: (text) => text });
    return new Worker("pings", (job) => pinger.handle({ job, signal: shutdown.signal, retryDelayMs: 10 }), {
      ...options,
      concurrency: pinger.concurrency,
    });
  });
  onTestFinished(async () => {
    const closing = workers.map((worker) => worker.close());
    shutdown.abort();
    await Promise.all([...closing, queue.close(), queues.close()]);
  });
  const working = dispatchIn("working");
  let decisions = 0;
  let clock = 0;

  async function decide(number: number, change: (dispatch: Dispatch, now: number) => Decision) {
    const id = `github-${number}`;
    const { dispatch: before } = await loadDispatch(redis, id);
    const now = (clock = Math.max(clock + 1, Date.now()));
    const issue = { ...ISSUE, identifier: `acme/api#${number}` };
    const decision = change(before ?? { ...working, id, issue }, now);
    await redis.hset(keys.dispatch(id), "data", JSON.stringify(toStored(decision.dispatch!)));
    const jobs = pagingJobs(decision, { config, before, decisionId: `d${(decisions += 1)}`, now });
    for (const job of [...jobs, ...jobs]) await queues.add(job);
  }

  function settle() {
    const busy = `return redis.call("LLEN", KEYS[1] .. ":wait") + redis.call("LLEN", KEYS[1] .. ":active")
      + redis.call("ZCOUNT", KEYS[1] .. ":delayed", "-inf", ARGV[1])`;
    const soon = () => (Date.now() + 60_000) * 2 ** 12;
    return until("the pings", async () => (await redis.eval(busy, 1, `${QUEUE_PREFIX}:pings`, soon())) === 0);
  }

  return {
    redis,
    decide,
    settle,
    stick: (number: number, why: Parameters<typeof enter>[3] = { reason: "blocked", detail: "No." }) =>
      decide(number, (dispatch, now) => enter(dispatch, "stuck", now, why)),
    resume: (number: number) => decide(number, (dispatch, now) => enter(dispatch, "working", now)),
    ack: (number: number) =>
      decide(number, (dispatch) => ({ dispatch: { ...dispatch, acknowledged: true }, effects: [] })),
    /** Runs the jobs that are waiting for a time up to this many hours off. */
    skip: async (hours: number) => {
      await settle();
      for (const job of await queue.getDelayed()) if (job.delay <= hours * 3_600_000) await job.promote();
      await settle();
    },
  };
}
