import { z } from "zod";
import { repoNamed } from "../../config/repo-names.js";
import type { Services } from "../../engine/services.js";
import { DEFAULT_DAYS, SINCE_ADVICE, sinceSchema, statsOf, statsSchema } from "../../operator/stats.js";
import { dated, ignoredViewSchema, timeSchema } from "../../operator/views.js";
import { listIgnored } from "../../store/ignored.js";
import { deleteLesson, listLessons } from "../../store/lessons.js";
import { HttpError } from "../errors.js";
import { type App, operation, responses } from "../openapi.js";
import { filter, issueFilter, limitFilter } from "./filters.js";

const lessonSchema = z
  .object({
    id: z.string(),
    repo: z.string(),
    text: z.string(),
    issue: z.string().describe("The issue whose audit found it."),
    url: z.string(),
    at: timeSchema,
  })
  .meta({ id: "Lesson" });

export function reportRoutes(app: App, services: Services): void {
  const { redis } = services;

  app.get(
    "/api/v1/stats",
    operation("getStats", "Show pass rates, cost and time", {
      querystring: z.strictObject({
        since: filter(sinceSchema.prefault(`${DEFAULT_DAYS}d`)).describe(SINCE_ADVICE),
      }),
      response: responses(statsSchema, { 200: "The figures in all, and by repo, agent and day." }),
    }),
    ({ query }) => statsOf(redis, query.since, Date.now()),
  );

  app.get(
    "/api/v1/lessons",
    operation("listLessons", "List what audits have taught", {
      querystring: z.strictObject({ repo: filter(z.string().optional()) }),
      response: responses(z.object({ items: z.array(lessonSchema) }), { 200: "The lessons, newest first." }),
    }),
    async ({ query: { repo } }) => ({
      items: (await listLessons(redis, repo && (repoNamed(services.config.repos, repo) ?? repo))).map(dated),
    }),
  );

  app.delete(
    "/api/v1/lessons/:id",
    operation("deleteLesson", "Delete a lesson", {
      params: z.object({ id: z.string() }),
      response: responses(z.object({ deleted: z.string() }), {
        200: "The id of the deleted lesson.",
        404: "No lesson has that id.",
      }),
    }),
    async ({ params: { id } }) => {
      if (!(await deleteLesson(redis, id)))
        throw new HttpError(404, "No lesson has that id. Find it with /api/v1/lessons.");
      return { deleted: id };
    },
  );

  app.get(
    "/api/v1/ignored",
    operation("listIgnored", "List the events that started nothing", {
      querystring: z.strictObject({ issue: issueFilter, limit: limitFilter }),
      response: responses(z.object({ items: z.array(ignoredViewSchema) }), {
        200: "The events and their reasons, newest first. Echoes of the bot's own writes only with `issue`.",
      }),
    }),
    async ({ query }) => ({
      items: (await listIgnored(redis, { ...query, echoes: query.issue !== undefined })).map(dated),
    }),
  );
}
