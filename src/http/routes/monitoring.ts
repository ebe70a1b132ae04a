import { z } from "zod";
import type { Services } from "../../engine/services.js";
import { whyRedisCannotWrite } from "../../store/health.js";
import { HttpError } from "../errors.js";
import { type App, responses } from "../openapi.js";
import { scrape } from "./metrics.js";

export function healthRoutes(app: App, { redis }: Services): void {
  app.get(
    "/healthz",
    {
      schema: {
        operationId: "checkAlive",
        summary: "Check that the node is alive",
        security: [],
        response: responses(z.object({ status: z.literal("alive") }), { 200: "It is alive." }),
      },
    },
    () => ({ status: "alive" as const }),
  );

  app.get(
    "/readyz",
    {
      schema: {
        operationId: "checkReady",
        summary: "Check that the node can take work",
        security: [],
        response: responses(z.object({ status: z.literal("ready") }), {
          200: "Redis takes writes.",
          503: "Redis does not.",
        }),
      },
    },
    async () => {
      const problem = await whyRedisCannotWrite(redis);
      if (problem) throw new HttpError(503, problem);
      return { status: "ready" as const };
    },
  );
}

/** `app` must be a scope that requires the token. */
export function metricsRoute(app: App, services: Services): void {
  app.get(
    "/metrics",
    {
      schema: {
        operationId: "getMetrics",
        summary: "Scrape the metrics",
        response: responses(z.string(), { 200: "The metrics, in Prometheus's text format." }),
      },
    },
    async (_request, reply) => {
      const { type, text } = await scrape(services);
      void reply.type(type);
      return text;
    },
  );
}
