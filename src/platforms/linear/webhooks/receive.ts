import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../../bodies.js";
import type { WebhookRequest, WebhookResult } from "../../tracker.js";
import { reduce } from "./reduce.js";
import { envelopeSchema } from "./schemas.js";

// Linear's last retry comes some seven hours after the event, perhaps under the first timestamp. The SDK's
// verifier allows one minute and cannot be told otherwise, so the signature is checked here.
const WINDOW_MS = 8 * 3_600_000;

/** `now` is on Linear's clock. */
export function receive(secret: string | undefined, request: WebhookRequest, now: number): WebhookResult {
  if (secret === undefined || !isSigned(secret, request)) return { kind: "bad-signature" };
  const json = parseJson(request.body.toString());
  if (json === undefined) return { kind: "malformed", problem: "The body is not JSON." };

  try {
    const { type, action, webhookTimestamp } = envelopeSchema.parse(json);
    if (Math.abs(now - webhookTimestamp) > WINDOW_MS) return { kind: "bad-signature" };
    const event = `${type}.${action}`;
    const reduced = reduce(event, json);
    return reduced ? { kind: "payload", ...reduced } : { kind: "of-no-interest", event };
  } catch (error) {
    if (error instanceof z.ZodError) return { kind: "malformed", problem: z.prettifyError(error) };
    throw error;
  }
}

function isSigned(secret: string, { headers, body }: WebhookRequest): boolean {
  const signature = headers["linear-signature"];
  if (typeof signature !== "string" || !/^[0-9a-f]{64}$/.test(signature)) return false;
  return timingSafeEqual(Buffer.from(signature, "hex"), createHmac("sha256", secret).update(body).digest());
}
