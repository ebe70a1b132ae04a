import type { FastifyInstance, onResponseHookHandler } from "fastify";
import { z } from "zod";
import { issueSchema } from "../../dispatch/model/issue.js";
import type { Services } from "../../engine/services.js";
import { describeFullRedis } from "../../store/health.js";
import { batchedInboxWriter } from "../../store/inbox.js";
import { notingWebhooks } from "../../store/webhook-times.js";
import { HttpError } from "../errors.js";
import { route } from "../route.js";

/** GitHub sends nothing larger. */
const MAX_WEBHOOK_BYTES = 25 * 1024 * 1024;

const WEBHOOK = {
  method: "POST",
  open: true,
  rawBody: "The event as the tracker sends it, signed with `webhookSecret`.",
  reply: z.object({
    status: z.enum(["stored", "duplicate", "of no interest"]),
    event: z.string().optional(),
  }),
  statuses: {
    200: "It needs no second delivery.",
    400: "It is malformed.",
    401: "The signature is wrong.",
    413: "It is over 25 MiB.",
    503: "It could not be stored. Deliver it again.",
  },
} as const;

/** Verifies, stores and answers. Everything else happens later, on a worker. */
export function webhookRoutes(app: FastifyInstance, { redis, trackers, metrics, log }: Services): void {
  // Signatures cover the bytes as they were sent, whatever type they claim to be.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  const storeLetter = batchedInboxWriter(redis);

  for (const name of issueSchema.shape.tracker.options) {
    const tracker = trackers.configured[name];
    if (!tracker || name === "local") continue;
    const noteWebhook = notingWebhooks(redis, name, log);
    const onResponse: onResponseHookHandler = (_request, { statusCode }, done) => {
      metrics.countWebhook(name, statusCode);
      if (statusCode === 200 || statusCode === 401) noteWebhook(statusCode === 200 ? "good" : "bad");
      done();
    };
    const operation = {
      ...WEBHOOK,
      id: `${name}Webhook`,
      url: `/webhooks/${name}`,
      summary: `Receive a ${name} webhook`,
      options: { bodyLimit: MAX_WEBHOOK_BYTES, onResponse },
    };
    route(app, operation, async (_input, _reply, request) => {
      const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
      const receipt = await tracker.receive({ headers: request.headers, body });
      switch (receipt.kind) {
        case "bad-signature":
          log.warn({ tracker: name }, "webhook refused: bad signature");
          throw new HttpError(401, `The signature is wrong. Check ${name}.webhookSecret.`);
        case "malformed":
          log.warn({ tracker: name, problem: receipt.problem }, "webhook refused: malformed");
          throw new HttpError(400, receipt.problem);
        case "of-no-interest":
          log.debug({ tracker: name, event: receipt.event }, "webhook of no interest");
          return { status: "of no interest" as const, event: receipt.event };
        case "notice":
          try {
            return {
              status: await storeLetter({ tracker: name, key: receipt.key, notice: receipt.notice }),
            };
          } catch (error) {
            log.error({ err: error, tracker: name, delivery: receipt.key }, "could not store a webhook");
            throw new HttpError(
              503,
              describeFullRedis(error) ?? "The event could not be stored. Deliver it again.",
            );
          }
      }
    });
  }
}
