import { z } from "zod";
import type { Services } from "../../engine/services.js";
import {
  commandSchedule,
  listSchedules,
  SCHEDULE_ACTIONS,
  scheduleSchema,
} from "../../operator/schedules.js";
import { HttpError } from "../errors.js";
import { type App, operation, responses } from "../openapi.js";

const REFUSALS = { unknown: 404, overlap: 409, failed: 502 };

export function scheduleRoutes(app: App, services: Services): void {
  app.get(
    "/api/v1/schedules",
    operation("listSchedules", "List schedules", {
      response: responses(z.object({ items: z.array(scheduleSchema) }), {
        200: "Each with its next time and last issue.",
      }),
    }),
    async () => ({ items: await listSchedules(services) }),
  );

  app.post(
    "/api/v1/schedules/:name/:action",
    operation("commandSchedule", "Run, disable or enable a schedule", {
      params: z.object({ name: z.string(), action: z.enum(SCHEDULE_ACTIONS) }),
      response: responses(scheduleSchema, {
        200: "The schedule after it.",
        [REFUSALS.unknown]: "No schedule has that name.",
        [REFUSALS.overlap]: "Its last dispatch has not ended.",
        [REFUSALS.failed]: "The issue could not be filed.",
      }),
    }),
    async ({ params }) => {
      const result = await commandSchedule(services, params.name, params.action);
      if ("refused" in result) throw new HttpError(REFUSALS[result.refused], result.detail);
      return result;
    },
  );
}
