import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { repoNamed } from "../../config/repo-names.js";
import type { Services } from "../../engine/services.js";
import { DEFAULT_DAYS, SINCE_ADVICE, sinceSchema, statsOf, statsSchema } from "../../operator/stats.js";
import { dated, ignoredViewSchema, timeSchema } from "../../operator/views.js";
import { listIgnored } from "../../store/ignored.js";
import { deleteLesson, listLessons } from "../../store/lessons.js";
import { HttpError } from "../errors.js";
import { route } from "../route.js";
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

export function reportRoutes(app: FastifyInstance, { redis, config }: Services): void {
  route(
    app,
    {
      id: "getStats",
      method: "GET",
      url: "/api/v1/stats",
      summary: "Show pass rates, cost and time",
      query: z.strictObject({
        since: filter(sinceSchema.prefault(`${DEFAULT_DAYS}d`)).describe(SINCE_ADVICE),
      }),
      reply: statsSchema,
      statuses: { 200: "The figures in all, and by repo, agent and day." },
    },
    ({ query }) => statsOf(redis, query.since, Date.now()),
  );

  route(
    app,
    {
      id: "listLessons",
      method: "GET",
      url: "/api/v1/lessons",
      summary: "List what audits have taught",
      query: z.strictObject({ repo: filter(z.string().optional()) }),
      reply: z.object({ items: z.array(lessonSchema) }),
      statuses: { 200: "The lessons, newest first." },
    },
    async ({ query: { repo } }) => ({
      items: (await listLessons(redis, repo && (repoNamed(config.repos, repo) ?? repo))).map(dated),
    }),
  );

  route(
    app,
    {
      id: "deleteLesson",
      method: "DELETE",
      url: "/api/v1/lessons/:id",
      summary: "Delete a lesson",
      params: z.object({ id: z.string() }),
      reply: z.object({ deleted: z.string() }),
      statuses: { 200: "The id of the deleted lesson.", 404: "No lesson has that id." },
    },
    async ({ params: { id } }) => {
      if (!(await deleteLesson(redis, id)))
        throw new HttpError(404, "No lesson has that id. Find it with /api/v1/lessons.");
      return { deleted: id };
    },
  );

  route(
    app,
    {
      id: "listIgnored",
      method: "GET",
      url: "/api/v1/ignored",
      summary: "List the events that started nothing",
      query: z.strictObject({ issue: issueFilter, limit: limitFilter }),
      reply: z.object({ items: z.array(ignoredViewSchema) }),
      statuses: {
        200: "The events and their reasons, newest first. Echoes of the bot's own writes only with `issue`.",
      },
    },
    async ({ query }) => ({
      items: (await listIgnored(redis, { ...query, echoes: query.issue !== undefined })).map(dated),
    }),
  );
}
