import type { FastifyInstance } from "fastify";
import type { Node } from "../engine/node.js";
import { issueSchema } from "../dispatch/issue.js";
import { describeFullRedis } from "../store/health.js";
import { groupingLetters } from "../store/inbox.js";

/** GitHub sends nothing larger. */
const MAX_WEBHOOK_BYTES = 25 * 1024 * 1024;

/** Verifies, stores and answers. Everything else happens later, on a worker. */
export function webhookRoutes(app: FastifyInstance, { redis, trackers, log }: Node): void {
  // Signatures cover the bytes as they were sent, whatever type they claim to be.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  const storeLetter = groupingLetters(redis);

  for (const name of issueSchema.shape.tracker.options) {
    const tracker = trackers.configured[name];
    if (!tracker) continue;
    app.post(`/webhooks/${name}`, { bodyLimit: MAX_WEBHOOK_BYTES }, async (request, reply) => {
      const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
      const receipt = await tracker.receive({ headers: request.headers, body });
      switch (receipt.kind) {
        case "bad-signature":
          log.warn({ tracker: name }, "webhook refused: bad signature");
          return reply.code(401).send({ error: `The signature is wrong. Check ${name}.webhookSecret.` });
        case "malformed":
          log.warn({ tracker: name, problem: receipt.problem }, "webhook refused: malformed");
          return reply.code(400).send({ error: receipt.problem });
        case "of-no-interest":
          log.debug({ tracker: name, event: receipt.event }, "webhook of no interest");
          return { status: "of no interest", event: receipt.event };
        case "notice":
          try {
            return {
              status: await storeLetter({ tracker: name, key: receipt.key, notice: receipt.notice }),
            };
          } catch (error) {
            log.error({ err: error, tracker: name, delivery: receipt.key }, "could not store a webhook");
            return reply.code(503).send({
              error: describeFullRedis(error) ?? "The event could not be stored. Deliver it again.",
            });
          }
      }
    });
  }
}
