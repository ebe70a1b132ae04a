import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import type { Services } from "../engine/services.js";
import { troubleWith } from "../store/health.js";
import { createAccess } from "./access.js";
import { dashboardRoutes } from "./dashboard/index.js";
import { HttpError } from "./errors.js";
import { collectOperations } from "./route.js";
import { apiRoutes } from "./routes/api.js";
import { healthRoutes, metricsRoute } from "./routes/monitoring.js";
import { webhookRoutes } from "./routes/webhooks.js";

const REQUEST_TIMEOUT_MS = 60_000;

/** Without `web`, only the health routes and the metrics are served. */
export async function createServer(
  services: Services,
  { token, web }: { token: string; web: boolean },
): Promise<FastifyInstance> {
  const app = Fastify({ requestTimeout: REQUEST_TIMEOUT_MS });

  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ error: "There is no such route on this node." }),
  );
  app.setErrorHandler<FastifyError>(async (error, request, reply) => {
    const { statusCode = 500 } = error;
    if (statusCode < 500 || error instanceof HttpError)
      return reply.code(statusCode).send({ error: error.message });
    services.log.error({ err: error, route: request.routeOptions.url }, "request failed");
    const trouble = /Command timed out/.test(error.message)
      ? "Redis is slow to answer. Try again."
      : await troubleWith(services.redis);
    return reply
      .code(trouble ? 503 : 500)
      .send({ error: trouble ?? "The request failed. The service's log has the cause." });
  });

  const operations = collectOperations(app);
  const access = createAccess(services, token);
  healthRoutes(app, services);
  await app.register(async (scope) => {
    scope.addHook("onRequest", access.guard);
    metricsRoute(scope, services);
  });
  if (web) {
    await app.register(async (scope) => webhookRoutes(scope, services));
    await app.register(async (scope) => apiRoutes(scope, services, access, operations));
    await app.register(async (scope) => dashboardRoutes(scope, services, access));
  }
  return app;
}
