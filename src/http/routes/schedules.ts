import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { issueSchema } from "../../dispatch/model/issue.js";
import type { Services } from "../../engine/services.js";
import { commandSchedule, listSchedules, SCHEDULE_ACTIONS } from "../../operator/schedules.js";
import { timeSchema } from "../../operator/views.js";
import { HttpError } from "../errors.js";
import { route } from "../route.js";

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

export function scheduleRoutes(app: FastifyInstance, services: Services): void {
  route(
    app,
    {
      id: "listSchedules",
      method: "GET",
      url: "/api/v1/schedules",
      summary: "List schedules",
      reply: z.object({ items: z.array(scheduleSchema) }),
      statuses: { 200: "Each with its next time and last issue." },
    },
    async () => ({ items: await listSchedules(services) }),
  );

  route(
    app,
    {
      id: "commandSchedule",
      method: "POST",
      url: "/api/v1/schedules/:name/:action",
      summary: "Run, disable or enable a schedule",
      params: z.object({ name: z.string(), action: z.enum(SCHEDULE_ACTIONS) }),
      reply: scheduleSchema,
      statuses: {
        200: "The schedule after it.",
        [REFUSALS.unknown]: "No schedule has that name.",
        [REFUSALS.overlap]: "Its last dispatch has not ended.",
        [REFUSALS.failed]: "The issue could not be filed.",
      },
    },
    async ({ params }) => {
      const result = await commandSchedule(services, params.name, params.action);
      if ("refused" in result) throw new HttpError(REFUSALS[result.refused], result.detail);
      return result;
    },
  );
}
