import { z } from "zod";
import { usageSchema } from "../../dispatch/model/usage.js";
import type { Services } from "../../engine/services.js";
import { timeSchema } from "../../operator/views.js";
import { readTranscript } from "../../store/transcripts/stream.js";
import { type App, operation, responses } from "../openapi.js";
import { dispatchParams, NO_DISPATCH, requireDispatch } from "./dispatches.js";
import { cursorFilter, limitFilter } from "./filters.js";

const text = z.string();
const heading = { at: timeSchema, run: text, role: text, agent: text, attempt: z.number() };
const entrySchema = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("start"), ...heading }),
    z.object({ type: z.literal("session"), ...heading, id: text }),
    z.object({ type: z.literal("text"), ...heading, text }),
    z.object({ type: z.literal("tool"), ...heading, name: text, input: text }),
    z.object({ type: z.literal("tool-result"), ...heading, text, failed: z.boolean() }),
    z.object({ type: z.literal("usage"), ...heading, usage: usageSchema }),
    z.object({ type: z.literal("end"), ...heading, ending: text }),
    z.object({ type: z.literal("omitted"), events: z.number() }),
  ])
  .meta({ id: "TranscriptEntry" });

export function transcriptRoutes(app: App, { redis }: Services): void {
  app.get(
    "/api/v1/dispatches/:id/logs",
    operation("getLogs", "Read what a dispatch's agents said and did", {
      params: dispatchParams,
      querystring: z.strictObject({ limit: limitFilter, cursor: cursorFilter }),
      response: responses(z.object({ items: z.array(entrySchema), next: z.string() }), {
        200: "A page, oldest first. It is empty until there are more entries.",
        404: NO_DISPATCH,
      }),
    }),
    async ({ params, query }) => readTranscript(redis, (await requireDispatch(redis, params.id)).id, query),
  );
}
