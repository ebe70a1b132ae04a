import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import type { Node } from "../engine/node.js";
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
    return (await isReady(node))
      ? reply.code(500).send({ error: "The request failed. The service's log has the cause." })
      : reply.code(503).send({ error: "Redis is out of reach. Try again." });
  });

  app.get("/healthz", () => ({ status: "alive" }));
  app.get("/readyz", async (_request, reply) =>
    (await isReady(node)) ? { status: "ready" } : reply.code(503).send({ error: "Redis is out of reach." }),
  );
  if (web) {
    await app.register(async (scope) => webhookRoutes(scope, node));
    await app.register(async (scope) => apiRoutes(scope, node, web.token));
  }
  return app;
}

async function isReady({ redis, log }: Node): Promise<boolean> {
  try {
    await redis.ping();
    return true;
  } catch (error) {
    log.debug({ err: error }, "not ready");
    return false;
  }
}
