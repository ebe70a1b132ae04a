import { Gauge, Registry } from "prom-client";
import { z } from "zod";
import { stateSchema } from "../../dispatch/model/states.js";
import type { Services } from "../../engine/services.js";
import { mergingViewOf } from "../../operator/merging.js";
import { quotaOf } from "../../platforms/quota.js";
import { PLATFORMS } from "../../platforms/registry.js";
import { spentToday } from "../../store/capacity/ledger.js";
import { outboxJobSchema } from "../../store/dispatches/records.js";
import { keys } from "../../store/keys.js";
import { type App, operation, responses } from "../openapi.js";

/** `app` must be a scope that requires the token. */
export function metricsRoute(app: App, services: Services): void {
  const response = responses(z.string(), { 200: "The metrics, in Prometheus's text format." });
  app.get(
    "/metrics",
    operation("getMetrics", "Scrape the metrics", { response }),
    async (_request, reply) => {
      const registry = await collect(services);
      void reply.type(registry.contentType);
      return registry.metrics();
    },
  );
}

/** This node's own counts, and the present figures of the whole service, as Prometheus reads them. */
async function collect({ redis, shared, queues, metrics }: Services): Promise<Registry> {
  const present = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `countersign_${name}`, help, labelNames, registers: [present] });

  const dispatches = gauge("dispatches", "Dispatches in each state.", "state");
  for (const state of stateSchema.options) dispatches.set({ state }, await redis.zcard(keys.index(state)));
  gauge("inbox_depth", "Stored webhooks that no worker has taken yet.").set(await redis.xlen(keys.inbox));

  const depth = gauge("queue_depth", "Jobs in each queue.", "queue", "status");
  const age = gauge(
    "queue_age_seconds",
    "How long the next job of each queue has been ready to run.",
    "queue",
  );
  for (const queue of outboxJobSchema.shape.queue.options) {
    const { ageMs, ...counts } = await queues.measure(queue);
    for (const [status, count] of Object.entries(counts)) depth.set({ queue, status }, count);
    age.set({ queue }, ageMs / 1000);
  }

  const { mergeQueues, suspensions } = await mergingViewOf(redis);
  const queued = gauge("merge_queue_depth", "Pull requests in each merge queue that is not empty.", "repo");
  for (const { repo, entries } of mergeQueues) queued.set({ repo }, entries.length);
  const suspended = gauge("merging_suspended", "1 for each repo that may not merge unreviewed.", "repo");
  for (const { repo } of suspensions) suspended.set({ repo }, 1);

  const { usd, tokens } = await spentToday(redis);
  gauge("cost_today_dollars", "The known cost of agents since midnight UTC.").set(usd);
  gauge("tokens_today", "The known tokens of agents since midnight UTC.").set(tokens);
  const remaining = gauge("tracker_quota_remaining", "Requests left, as the tracker last said.", "tracker");
  const limit = gauge(
    "tracker_quota_limit",
    "Requests allowed in an hour, as the tracker last said.",
    "tracker",
  );
  for (const { name: tracker } of PLATFORMS) {
    const quota = await quotaOf(shared, tracker);
    if (!quota) continue;
    remaining.set({ tracker }, quota.remaining);
    limit.set({ tracker }, quota.limit);
  }
  return Registry.merge([metrics.registry, present]);
}
