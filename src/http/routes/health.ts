import { z } from "zod";
import type { Services } from "../../engine/services.js";
import { whyRedisCannotWrite } from "../../store/health.js";
import { HttpError } from "../errors.js";
import { type App, operation, responses } from "../openapi.js";

export function healthRoutes(app: App, { redis }: Services): void {
  app.get(
    "/healthz",
    operation("checkAlive", "Check that the node is alive", {
      security: [],
      response: responses(z.object({ status: z.literal("alive") }), { 200: "It is alive." }),
    }),
    () => ({ status: "alive" as const }),
  );

  app.get(
    "/readyz",
    operation("checkReady", "Check that the node can take work", {
      security: [],
      response: responses(z.object({ status: z.literal("ready") }), {
        200: "Redis takes writes.",
        503: "Redis does not.",
      }),
    }),
    async () => {
      const problem = await whyRedisCannotWrite(redis);
      if (problem) throw new HttpError(503, problem);
      return { status: "ready" as const };
    },
  );
}
