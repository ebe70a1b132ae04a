import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Services } from "../../engine/services.js";
import { troubleWith } from "../../store/health.js";
import { HttpError } from "../errors.js";
import { route } from "../route.js";
import { scrape } from "./metrics.js";

export function healthRoutes(app: FastifyInstance, { redis }: Services): void {
  route(
    app,
    {
      id: "checkAlive",
      method: "GET",
      url: "/healthz",
      summary: "Check that the node is alive",
      open: true,
      reply: z.object({ status: z.literal("alive") }),
      statuses: { 200: "It is alive." },
    },
    () => ({ status: "alive" as const }),
  );

  route(
    app,
    {
      id: "checkReady",
      method: "GET",
      url: "/readyz",
      summary: "Check that the node can take work",
      open: true,
      reply: z.object({ status: z.literal("ready") }),
      statuses: { 200: "Redis takes writes.", 503: "Redis does not." },
    },
    async () => {
      const trouble = await troubleWith(redis);
      if (trouble) throw new HttpError(503, trouble);
      return { status: "ready" as const };
    },
  );
}

/** `app` must be one that asks for the token. */
export function metricsRoute(app: FastifyInstance, services: Services): void {
  route(
    app,
    {
      id: "getMetrics",
      method: "GET",
      url: "/metrics",
      summary: "Scrape the metrics",
      reply: z.string(),
      statuses: { 200: "The metrics, in Prometheus's text format." },
    },
    async (_input, reply) => {
      const { type, text } = await scrape(services);
      void reply.type(type);
      return text;
    },
  );
}
