import type { Webhooks } from "@octokit/webhooks";
import { parseJson } from "../../bodies.js";
import { commentKey } from "../../forge/sweep.js";
import type { WebhookRequest, WebhookResult } from "../../tracker.js";
import { reduce } from "./reduce.js";

const FORM = /^application\/x-www-form-urlencoded\b/i;
const NOT_JSON = "The body is neither JSON nor a form with JSON in its payload field.";

export async function receive(
  webhooks: Pick<Webhooks, "verify"> | null,
  { headers, body }: WebhookRequest,
): Promise<WebhookResult> {
  const { "x-hub-signature-256": signature, "x-github-event": event, "x-github-delivery": key } = headers;
  const text = body.toString();
  // `verify` throws on an empty body or signature.
  if (!webhooks || !text || !isSet(signature) || !(await webhooks.verify(text, signature)))
    return { kind: "bad-signature" };
  if (!isSet(event)) return { kind: "malformed", problem: "The X-GitHub-Event header is missing." };
  if (!isSet(key)) return { kind: "malformed", problem: "The X-GitHub-Delivery header is missing." };

  const isForm = FORM.test(headers["content-type"] ?? "");
  const json = parseJson(isForm ? (new URLSearchParams(text).get("payload") ?? "") : text);
  if (json === undefined) return { kind: "malformed", problem: NOT_JSON };
  const payload = reduce(event, json);
  if (!payload) return { kind: "of-no-interest", event };
  return { kind: "payload", key: "comment" in payload ? commentKey(payload.comment.id) : key, payload };
}

function isSet(header: string | string[] | undefined): header is string {
  return typeof header === "string" && header !== "";
}
