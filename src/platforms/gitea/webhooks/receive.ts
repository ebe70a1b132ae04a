import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { parseJson } from "../../bodies.js";
import { commentKey } from "../../forge/sweep.js";
import type { WebhookRequest, WebhookResult } from "../../tracker.js";
import type { GiteaConfig } from "../config.js";
import { reduce } from "./reduce.js";

const FORM = /^application\/x-www-form-urlencoded\b/i;
const NOT_JSON = "The body is neither JSON nor a form with JSON in its payload field.";

export function receive(
  { url, webhookSecret }: GiteaConfig,
  { headers, body }: WebhookRequest,
): WebhookResult {
  const { "x-gitea-signature": signature, "x-gitea-event": event } = headers;
  // Gitea signs the JSON, even when it sends it inside a form.
  const isForm = FORM.test(headers["content-type"] ?? "");
  const signed = isForm ? (new URLSearchParams(body.toString()).get("payload") ?? body) : body;
  if (webhookSecret === undefined || !isSignature(signature, webhookSecret, signed))
    return { kind: "bad-signature" };
  if (typeof event !== "string" || event === "")
    return { kind: "malformed", problem: "The X-Gitea-Event header is missing." };
  const json = parseJson(signed.toString());
  if (json === undefined) return { kind: "malformed", problem: NOT_JSON };

  // A replay gets a new delivery id, so only the body shows that it is one.
  const key = createHash("sha256").update(signed).digest("hex").slice(0, 32);
  const payload = reduce({ site: url, event, key }, json);
  if (!payload) return { kind: "of-no-interest", event };
  return { kind: "payload", key: "comment" in payload ? commentKey(payload.comment.id) : key, payload };
}

function isSignature(header: unknown, secret: string, signed: Buffer | string): boolean {
  if (typeof header !== "string" || !/^[\da-f]{64}$/i.test(header)) return false;
  return timingSafeEqual(Buffer.from(header, "hex"), createHmac("sha256", secret).update(signed).digest());
}
