import type { Redis } from "ioredis";
import { z } from "zod";
import type { Dispatch } from "../../dispatch/model/dispatch.js";
import { VERBS } from "../../dispatch/model/events.js";
import { stateSchema } from "../../dispatch/model/states.js";
import type { Services } from "../../engine/services.js";
import { sendCommand } from "../../operator/commands.js";
import { conversationOf, conversationSchema } from "../../operator/local-issues.js";
import {
  commitSchema,
  detailOf,
  dispatchDetailSchema,
  dispatchViewSchema,
  liveViewsOf,
  timeSchema,
  viewOf,
} from "../../operator/views.js";
import { listDispatches, loadDispatch } from "../../store/dispatches/queries.js";
import { HttpError } from "../errors.js";
import { type App, operation, responses } from "../openapi.js";
import { cursorFilter, filter, issueFilter, limitFilter } from "./filters.js";

export const dispatchParams = z.object({ id: z.string().describe("The dispatch's `id`.") });
export const NO_DISPATCH = "No dispatch has that id.";
export const repeatableHeaders = z.looseObject({
  "idempotency-key": z.string().min(1).max(255).optional().describe("Makes the request safe to repeat."),
});

const commandSchema = z.strictObject({
  command: z.enum(VERBS),
  text: z.string().max(65_536).nullish(),
  commit: commitSchema
    .nullish()
    .describe("The commit that you saw. Refused if the dispatch has moved past it."),
  waitingSince: timeSchema
    .nullish()
    .describe(
      "The dispatch's `waitingSince` as you saw it. Refused if it has asked for something else since.",
    ),
});

export async function requireDispatch(redis: Redis, id: string): Promise<Dispatch> {
  const { dispatch } = await loadDispatch(redis, id);
  if (!dispatch) throw new HttpError(404, `${NO_DISPATCH} Find it with /api/v1/dispatches?issue=.`);
  return dispatch;
}

export function dispatchRoutes(app: App, services: Services): void {
  const { redis } = services;

  app.get(
    "/api/v1/dispatches",
    operation("listDispatches", "List dispatches", {
      querystring: z.strictObject({
        issue: issueFilter,
        limit: limitFilter,
        state: filter(stateSchema.optional()),
        cursor: cursorFilter,
      }),
      response: responses(z.object({ items: z.array(dispatchViewSchema), next: z.string().nullable() }), {
        200: "A page, newest first. `next` is null on the last.",
      }),
    }),
    async ({ query }) => {
      const { items, next } = await listDispatches(redis, query);
      return { items: await liveViewsOf(redis, items), next };
    },
  );

  app.get(
    "/api/v1/dispatches/:id",
    operation("getDispatch", "Show a dispatch", {
      params: dispatchParams,
      response: responses(
        dispatchDetailSchema
          .extend({ conversation: conversationSchema.nullable().describe("Only a local issue has one.") })
          .meta({ id: "DispatchDetail" }),
        { 200: "The dispatch, with its steps, audit and history.", 404: NO_DISPATCH },
      ),
    }),
    async ({ params }) => {
      const dispatch = await requireDispatch(redis, params.id);
      return {
        ...(await detailOf(redis, dispatch)),
        conversation: await conversationOf(redis, dispatch.issue),
      };
    },
  );

  app.post(
    "/api/v1/dispatches/:id/commands",
    operation("commandDispatch", "Give a dispatch a command", {
      params: dispatchParams,
      headers: repeatableHeaders,
      body: commandSchema,
      response: responses(dispatchViewSchema, {
        200: "The dispatch after it.",
        404: NO_DISPATCH,
        409: "The command does not apply now, or the dispatch has moved past what you saw.",
      }),
    }),
    async ({ params, headers, body: { command, text, commit, waitingSince } }) => {
      const before = await requireDispatch(redis, params.id);
      const { dispatch, ignored } = await sendCommand(services, before, {
        verb: command,
        text: text ?? "",
        entryPoint: /^Bearer /i.test(String(headers.authorization)) ? "api" : "dashboard",
        key: headers["idempotency-key"],
        seen: {
          commit: commit ?? undefined,
          waitingSince: typeof waitingSince === "string" ? Date.parse(waitingSince) : waitingSince,
        },
      });
      if (ignored && ignored.reason !== "duplicate")
        throw new HttpError(ignored.reason === "bad_command" ? 400 : 409, ignored.detail);
      return viewOf(dispatch ?? before);
    },
  );
}
