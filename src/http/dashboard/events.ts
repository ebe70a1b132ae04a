// Server-sent events that only say what to fetch again, so a slow client has at most one of each kind queued.
import type { ServerResponse } from "node:http";
import { z } from "zod";
import type { Services } from "../../engine/services.js";
import { createUpdateFeed, type UpdateKind } from "../../store/updates.js";
import type { Access } from "../auth/access.js";
import { HttpError } from "../errors.js";
import type { App } from "../openapi.js";

const MAX_STREAMS = 200;
const BATCH_MS = 200;
/** Often enough for a proxy's idle timeout. */
const KEEP_ALIVE_MS = 20_000;

const eventsQuery = z.strictObject({ dispatch: z.string().max(300).optional() });

export function eventRoutes(app: App, { redis, log }: Services, access: Access): void {
  const listen = createUpdateFeed(redis, log);
  const streams = new Set<ServerResponse>();

  app.get(
    "/api/v1/events",
    { exposeHeadRoute: false, schema: { querystring: eventsQuery } },
    (request, reply) => {
      const { dispatch } = request.query;
      if (streams.size >= MAX_STREAMS)
        throw new HttpError(
          429,
          `This node already serves ${MAX_STREAMS} event streams. Close some, or add a web node.`,
        );
      const stream = reply.hijack().raw;
      // A client that left while its session was being checked has had its "close" already.
      if (request.raw.socket.destroyed) return;
      stream.writeHead(200, {
        "content-type": "text/event-stream",
        "cache-control": "no-store, no-transform",
        "x-accel-buffering": "no",
      });
      stream.write("retry: 2000\n\n");

      const unsent = new Set<UpdateKind>();
      const flush = setTimeout(() => {
        if (stream.writableNeedDrain) return void flush.refresh();
        for (const kind of unsent) stream.write(`event: ${kind}\ndata: {}\n\n`);
        unsent.clear();
      }, BATCH_MS);
      const stopListening = listen((kind, id) => {
        if (dispatch === undefined ? kind !== "change" : (id ?? dispatch) !== dispatch) return;
        if (unsent.size === 0) flush.refresh();
        unsent.add(kind);
      });
      const keepAlive = setInterval(() => {
        access.isSignedIn(request).then(
          (allowed) => (allowed && !stream.writableNeedDrain ? stream.write(":\n\n") : stream.destroy()),
          (error: Error) => stream.destroy(error),
        );
      }, KEEP_ALIVE_MS);

      streams.add(stream);
      stream.once("close", () => {
        streams.delete(stream);
        stopListening();
        clearTimeout(flush);
        clearInterval(keepAlive);
      });
    },
  );

  app.addHook("preClose", async () => {
    for (const stream of streams) stream.destroy();
  });
}
