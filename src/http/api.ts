import { createHash, timingSafeEqual } from "node:crypto";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Dispatch } from "../dispatch/dispatch.js";
import { VERBS } from "../dispatch/events.js";
import { stateSchema } from "../dispatch/states.js";
import type { Node } from "../engine/node.js";
import { commandAsOperator } from "../engine/operator.js";
import { dated, detailOf, viewOf } from "../engine/views.js";
import { listDispatches, loadDispatch } from "../store/dispatches.js";
import { listIgnored } from "../store/ignored.js";
import { readTranscript } from "../store/transcript-stream.js";
import { HttpError, parseInput } from "./errors.js";

/** `?state=&issue=` means no filter. */
function filter<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((value) => (value === "" ? undefined : value), schema.optional());
}

const ignoredQuery = z.strictObject({
  issue: filter(z.string()),
  limit: filter(z.coerce.number().int().min(1).max(200)).transform((limit) => limit ?? 50),
});
const listQuery = ignoredQuery.extend({
  state: filter(stateSchema),
  cursor: filter(z.string().regex(/^\d{1,15}$/, "Pass the `next` of the page before.")),
});
const logsQuery = ignoredQuery.pick({ limit: true }).extend({
  cursor: filter(z.string().regex(/^\d{1,15}$/, "Pass the `next` of the page before.")),
});
const idParams = z.object({ id: z.string() });
const commandBody = z.strictObject({ command: z.enum(VERBS), text: z.string().max(65_536).nullish() });

export function apiRoutes(app: FastifyInstance, node: Node, token: string): void {
  const { redis } = node;
  const expected = digest(token);

  app.addHook("onRequest", async (request, reply) => {
    const offered = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    if (timingSafeEqual(digest(offered), expected)) return;
    void reply.header("www-authenticate", "Bearer");
    throw new HttpError(401, "Send `Authorization: Bearer TOKEN`. `countersign token` prints the token.");
  });

  async function dispatchIn(params: unknown): Promise<Dispatch> {
    const { dispatch } = await loadDispatch(redis, parseInput(idParams, params).id);
    if (!dispatch)
      throw new HttpError(404, "No dispatch has that id. Find it with /api/v1/dispatches?issue=.");
    return dispatch;
  }

  app.get("/api/v1/dispatches", async ({ query }) => {
    const { items, next } = await listDispatches(redis, parseInput(listQuery, query));
    return { items: items.map(viewOf), next };
  });

  app.get("/api/v1/dispatches/:id", async ({ params }) => detailOf(redis, await dispatchIn(params)));

  app.get("/api/v1/dispatches/:id/logs", async ({ params, query }) =>
    readTranscript(redis, (await dispatchIn(params)).id, parseInput(logsQuery, query)),
  );

  app.post("/api/v1/dispatches/:id/commands", async ({ params, body }) => {
    const { command, text } = parseInput(commandBody, body);
    const before = await dispatchIn(params);
    const { dispatch, ignored } = await commandAsOperator(node, before, command, text ?? "");
    if (ignored) throw new HttpError(ignored.reason === "bad_command" ? 400 : 409, ignored.detail);
    return viewOf(dispatch ?? before);
  });

  app.get("/api/v1/ignored", async ({ query }) => ({
    items: (await listIgnored(redis, parseInput(ignoredQuery, query))).map(dated),
  }));
}

/** Equal lengths, so that the comparison tells nothing by its time. */
function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
