import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Node } from "../engine/node.js";
import { dated } from "../engine/views.js";
import { DEFAULT_DAYS, sinceSchema, statsOf } from "../reports/stats.js";
import { deleteLesson, listLessons } from "../store/lessons.js";
import { HttpError, parseInput } from "./errors.js";

const statsQuery = z.strictObject({
  since: z.preprocess((value) => value || undefined, sinceSchema.default(DEFAULT_DAYS)),
});
const lessonsQuery = z.strictObject({ repo: z.string().optional() });
const idParams = z.object({ id: z.string() });

/** `app` must be one that asks for the token. */
export function reportRoutes(app: FastifyInstance, { redis }: Node): void {
  app.get("/api/v1/stats", async ({ query }) =>
    statsOf(redis, parseInput(statsQuery, query).since, Date.now()),
  );

  app.get("/api/v1/lessons", async ({ query }) => ({
    items: (await listLessons(redis, parseInput(lessonsQuery, query).repo || undefined)).map(dated),
  }));

  app.delete("/api/v1/lessons/:id", async ({ params }) => {
    const { id } = parseInput(idParams, params);
    if (!(await deleteLesson(redis, id)))
      throw new HttpError(404, "No lesson has that id. Find it with /api/v1/lessons.");
    return { deleted: id };
  });
}
