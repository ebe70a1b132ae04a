import { z } from "zod";
import { issueSchema } from "../../dispatch/model/issue.js";
import type { Services } from "../../engine/services.js";
import { commandSchedule, listSchedules, SCHEDULE_ACTIONS } from "../../operator/schedules.js";
import { timeSchema } from "../../operator/views.js";
import { HttpError } from "../errors.js";
import { type App, responses } from "../openapi.js";

const REFUSALS = { unknown: 404, overlap: 409, failed: 502 };

const scheduleSchema = z
  .object({
    name: z.string(),
    cron: z.string().nullable(),
    at: z.string().nullable(),
    timezone: z.string(),
    tracker: issueSchema.shape.tracker,
    repo: z.string(),
    title: z.string(),
    enabled: z.boolean(),
    next: timeSchema.nullable(),
    last: z.object({ issue: z.string(), dispatch: z.string(), at: timeSchema }).nullable(),
  })
  .meta({ id: "Schedule" });

export function scheduleRoutes(app: App, services: Services): void {
  app.get(
    "/api/v1/schedules",
    {
      schema: {
        operationId: "listSchedules",
        summary: "List schedules",
        response: responses(z.object({ items: z.array(scheduleSchema) }), {
          200: "Each with its next time and last issue.",
        }),
      },
    },
    async () => ({ items: await listSchedules(services) }),
  );

  app.post(
    "/api/v1/schedules/:name/:action",
    {
      schema: {
        operationId: "commandSchedule",
        summary: "Run, disable or enable a schedule",
        params: z.object({ name: z.string(), action: z.enum(SCHEDULE_ACTIONS) }),
        response: responses(scheduleSchema, {
          200: "The schedule after it.",
          [REFUSALS.unknown]: "No schedule has that name.",
          [REFUSALS.overlap]: "Its last dispatch has not ended.",
          [REFUSALS.failed]: "The issue could not be filed.",
        }),
      },
    },
    async ({ params }) => {
      const result = await commandSchedule(services, params.name, params.action);
      if ("refused" in result) throw new HttpError(REFUSALS[result.refused], result.detail);
      return result;
    },
  );
}
