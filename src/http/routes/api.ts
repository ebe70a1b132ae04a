import type { FastifyInstance } from "fastify";
import type { Services } from "../../engine/services.js";
import type { Access } from "../access.js";
import type { Operation } from "../route.js";
import { dispatchRoutes } from "./dispatches.js";
import { openApiRoute } from "./openapi.js";
import { reportRoutes } from "./reports.js";
import { scheduleRoutes } from "./schedules.js";
import { taskRoutes } from "./tasks.js";
import { transcriptRoutes } from "./transcripts.js";

export function apiRoutes(
  app: FastifyInstance,
  services: Services,
  access: Access,
  operations: ReadonlySet<Operation>,
): void {
  app.addHook("onRequest", access.guard);
  dispatchRoutes(app, services);
  transcriptRoutes(app, services);
  taskRoutes(app, services);
  reportRoutes(app, services);
  scheduleRoutes(app, services);
  openApiRoute(app, operations);
}
