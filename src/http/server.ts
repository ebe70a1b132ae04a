import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import type { Node } from "../engine/node.js";
import { troubleWith } from "../store/health.js";
import { apiRoutes } from "./api.js";
import { webhookRoutes } from "./webhooks.js";

const REQUEST_TIMEOUT_MS = 60_000;

/** Without `web`, only the health routes are served. */
export async function createServer(node: Node, web: { token: string } | null): Promise<FastifyInstance> {
  const app = Fastify({ requestTimeout: REQUEST_TIMEOUT_MS });

  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ error: "There is no such route on this node." }),
  );
  app.setErrorHandler<FastifyError>(async (error, request, reply) => {
    const { statusCode = 500 } = error;
    if (statusCode < 500) return reply.code(statusCode).send({ error: error.message });
    node.log.error({ err: error, route: request.routeOptions.url }, "request failed");
    const trouble = await troubleWith(node.redis);
    return reply
      .code(trouble ? 503 : 500)
      .send({ error: trouble ?? "The request failed. The service's log has the cause." });
  });

  app.get("/healthz", () => ({ status: "alive" }));
  app.get("/readyz", async (_request, reply) => {
    const error = await troubleWith(node.redis);
    return error ? reply.code(503).send({ error }) : { status: "ready" };
  });
  if (web) {
    await app.register(async (scope) => webhookRoutes(scope, node));
    await app.register(async (scope) => apiRoutes(scope, node, web.token));
  }
  return app;
}
