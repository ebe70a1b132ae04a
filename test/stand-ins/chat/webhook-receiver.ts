import { createHmac, randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson, type Receiver, startReceiver } from "./receiver.js";

const TOLERANCE_SECONDS = 300;
const MAX_BODY_BYTES = 20 * 1024;

const headersSchema = z.object({
  "content-type": z.string().startsWith("application/json"),
  "webhook-id": z.string().regex(/^[^.]+$/),
  "webhook-timestamp": z.string().regex(/^\d+$/),
  "webhook-signature": z.string(),
});

const eventSchema = z.object({
  type: z.string().regex(/^\w+(\.\w+)*$/),
  timestamp: z.iso.datetime(),
  data: z.record(z.string(), z.unknown()),
});

export type WebhookMessage = z.infer<typeof eventSchema> & { id: string };

/** A Standard Webhooks consumer. It checks signatures without the library that makes them, and keeps repeats. */
export function startWebhookReceiver(secret: string): Promise<Receiver<WebhookMessage>> {
  const key = secret.startsWith("whsec_") ? Buffer.from(secret.slice(6), "base64") : Buffer.from(secret);
  return startReceiver({
    path: `/hooks/${randomUUID()}`,
    notFound: { status: 404 },
    receive(body, rawHeaders) {
      if (Buffer.byteLength(body) > MAX_BODY_BYTES) return { status: 413 };
      const headers = headersSchema.safeParse(rawHeaders).data;
      if (!headers) return { status: 400, body: "invalid_headers" };

      const { "webhook-id": id, "webhook-timestamp": sentAt, "webhook-signature": signatures } = headers;
      if (Math.abs(Date.now() / 1000 - Number(sentAt)) > TOLERANCE_SECONDS)
        return { status: 401, body: "stale" };
      const digest = createHmac("sha256", key).update(`${id}.${sentAt}.${body}`).digest("base64");
      if (!signatures.split(" ").includes(`v1,${digest}`)) return { status: 401, body: "bad_signature" };

      const event = eventSchema.safeParse(parseJson(body)).data;
      return event ? { status: 204, message: { id, ...event } } : { status: 400, body: "invalid_body" };
    },
  });
}
