import type { onResponseHookHandler } from "fastify";
import { z } from "zod";
import type { Services } from "../../engine/services.js";
import { describeFullRedis } from "../../store/health.js";
import { batchedInboxWriter } from "../../store/inbox.js";
import { webhookTimeRecorder } from "../../store/webhook-times.js";
import { HttpError } from "../errors.js";
import { type App, responses } from "../openapi.js";

/** No platform sends anything larger. */
const MAX_WEBHOOK_BYTES = 25 * 1024 * 1024;

const WEBHOOK_SCHEMA = {
  security: [],
  body: z.looseObject({}).describe("The event as the tracker sends it, signed with `webhookSecret`."),
  response: responses(
    z.object({ status: z.enum(["stored", "duplicate", "of no interest"]), event: z.string().optional() }),
    {
      200: "It needs no second delivery.",
      400: "It is malformed.",
      401: "The signature is wrong.",
      413: "It is over 25 MiB.",
      503: "It could not be stored. Deliver it again.",
    },
  ),
};

/** Verifies a webhook, adds it to the inbox and replies. A worker node processes it later. */
export function webhookRoutes(app: App, { redis, platforms, metrics, log }: Services): void {
  // Signatures cover the bytes as they were sent, whatever type they claim to be.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  const addToInbox = batchedInboxWriter(redis);

  for (const [name, tracker] of Object.entries(platforms.trackers)) {
    const receive = tracker?.receive?.bind(tracker);
    if (!receive) continue;
    const recordWebhook = webhookTimeRecorder(redis, name, log);
    const onResponse: onResponseHookHandler = (_request, { statusCode }, done) => {
      metrics.countWebhook(name, statusCode);
      if (statusCode === 200 || statusCode === 401) recordWebhook(statusCode === 200 ? "good" : "bad");
      done();
    };
    const options = {
      schema: { ...WEBHOOK_SCHEMA, operationId: `${name}Webhook`, summary: `Receive a ${name} webhook` },
      // The body's schema is only documentation. The tracker parses the bytes once it has checked their signature.
      validatorCompiler: () => () => true,
      bodyLimit: MAX_WEBHOOK_BYTES,
      onResponse,
    };
    app.post(`/webhooks/${name}`, options, async (request) => {
      const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
      const received = await receive({ headers: request.headers, body });
      switch (received.kind) {
        case "bad-signature":
          log.warn({ tracker: name }, "webhook refused: bad signature");
          throw new HttpError(401, `The signature is wrong. Check ${name}.webhookSecret.`);
        case "malformed":
          log.warn({ tracker: name, problem: received.problem }, "webhook refused: malformed");
          throw new HttpError(400, received.problem);
        case "of-no-interest":
          log.debug({ tracker: name, event: received.event }, "webhook of no interest");
          return { status: "of no interest" as const, event: received.event };
        case "payload":
          try {
            return {
              status: await addToInbox({ tracker: name, key: received.key, notice: received.payload }),
            };
          } catch (error) {
            log.error({ err: error, tracker: name, delivery: received.key }, "could not store a webhook");
            throw new HttpError(
              503,
              describeFullRedis(error) ?? "The event could not be stored. Deliver it again.",
            );
          }
      }
    });
  }
}
