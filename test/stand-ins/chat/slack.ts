import { randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson, type Receiver, startReceiver } from "./receiver.js";

const CUT_AT = 40_000;
/** Slack allows one message a second, and short bursts whose size it does not publish. */
const BURST = 20;

const payloadSchema = z.object({
  text: z.string().default(""),
  link_names: z.coerce.boolean().default(false),
  unfurl_links: z.boolean().default(true),
  unfurl_media: z.boolean().default(true),
});

export interface SlackMessage {
  /** In Slack's markup, as it was sent. */
  text: string;
  /** Whom Slack would notify. */
  mentions: string[];
  unfurls: boolean;
}

/** An incoming webhook, for messages without blocks. */
export function startSlack(): Promise<Receiver<SlackMessage>> {
  let busyUntil = 0;
  return startReceiver({
    path: `/services/T0001/B0001/${randomUUID()}`,
    notFound: { status: 404, body: "no_service" },
    receive(body) {
      const payload = payloadSchema.safeParse(parseJson(body)).data;
      if (!payload) return { status: 400, body: "invalid_payload" };
      if (!payload.text) return { status: 400, body: "no_text" };
      if (busyUntil - Date.now() > (BURST - 1) * 1000) {
        return { status: 429, body: "rate_limited", headers: { "retry-after": "1" } };
      }
      busyUntil = Math.max(busyUntil, Date.now()) + 1000;

      const text = payload.text.slice(0, CUT_AT);
      const mentions = text.match(payload.link_names ? /<[!@][^>]*>|\B@\w+/g : /<[!@][^>]*>/g) ?? [];
      const unfurls = payload.unfurl_links || payload.unfurl_media;
      return { status: 200, body: "ok", message: { text, mentions, unfurls } };
    },
  });
}
