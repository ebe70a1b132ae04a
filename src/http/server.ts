import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import { validatorCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { ZodType } from "zod";
import type { Services } from "../engine/services.js";
import { whyRedisCannotWrite } from "../store/health.js";
import { createAccess } from "./auth/access.js";
import { dashboardRoutes } from "./dashboard/index.js";
import { HttpError, invalidInput } from "./errors.js";
import { type App, openApiRoute, registerOpenApi } from "./openapi.js";
import { dispatchRoutes } from "./routes/dispatches.js";
import { healthRoutes } from "./routes/health.js";
import { metricsRoute } from "./routes/metrics.js";
import { reportRoutes } from "./routes/reports.js";
import { scheduleRoutes } from "./routes/schedules.js";
import { taskRoutes } from "./routes/tasks.js";
import { transcriptRoutes } from "./routes/transcripts.js";
import { webhookRoutes } from "./routes/webhooks.js";

const REQUEST_TIMEOUT_MS = 60_000;

/** Without `web`, only the health routes and the metrics are served. */
export async function createServer(
  services: Services,
  { token, web }: { token: string; web: boolean },
): Promise<FastifyInstance> {
  const app = Fastify({
    requestTimeout: REQUEST_TIMEOUT_MS,
    schemaErrorFormatter: invalidInput,
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler<ZodType>((route) => {
    const validate = validatorCompiler(route);
    // Fastify passes a missing body as null, and the error should not say that null was sent.
    return (input: unknown) => validate(input ?? undefined);
  });
  // TypeScript checks the replies. Parsing each one again would slow webhooks down.
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));

  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ error: "There is no such route on this node." }),
  );
  app.setErrorHandler<FastifyError>(async (error, request, reply) => {
    const { statusCode = 500 } = error;
    if (statusCode < 500 || error instanceof HttpError)
      return reply.code(statusCode).send({ error: error.message });
    services.log.error({ err: error, route: request.routeOptions.url }, "request failed");
    const problem = /Command timed out/.test(error.message)
      ? "Redis is slow to answer. Try again."
      : await whyRedisCannotWrite(services.redis);
    return reply
      .code(problem ? 503 : 500)
      .send({ error: problem ?? "The request failed. The service's log has the cause." });
  });

  if (web) await registerOpenApi(app);
  const access = createAccess(services, token);
  healthRoutes(app, services);
  await app.register(async (scope: App) => {
    scope.addHook("onRequest", access.guard);
    metricsRoute(scope, services);
    if (!web) return;
    dispatchRoutes(scope, services);
    transcriptRoutes(scope, services);
    taskRoutes(scope, services);
    reportRoutes(scope, services);
    scheduleRoutes(scope, services);
    openApiRoute(scope);
  });
  if (web) {
    await app.register(async (scope: App) => webhookRoutes(scope, services));
    await app.register(async (scope: App) => dashboardRoutes(scope, services, access));
  }
  return app;
}
