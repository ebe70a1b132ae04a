import { randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson, startReceiver } from "./receiver.js";

const CHAT = -1_001_234_567_890;
const ELEMENT = /<b>([^<>]*)<\/b>|<a href="[^"<>]*">([^<>]*)<\/a>/g;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

const payloadSchema = z.object({ chat_id: z.literal(CHAT), text: z.string(), parse_mode: z.literal("HTML") });

interface TelegramMessage {
  /** As people see it. */
  text: string;
  mentions: string[];
}

function refusal(status: number, description: string) {
  return { status, body: JSON.stringify({ ok: false, error_code: status, description }) };
}

/** `sendMessage` for one group, in HTML with bold text and links. */
export async function startTelegram() {
  const token = `1001:${randomUUID()}`;
  const receiver = await startReceiver<TelegramMessage>({
    path: `/bot${token}/sendMessage`,
    notFound: refusal(401, "Unauthorized"),
    receive(body) {
      const html = payloadSchema.safeParse(parseJson(body)).data?.text;
      if (html === undefined) return refusal(400, "Bad Request");
      const bare = html.replace(ELEMENT, "$1$2");
      if (/[<>]|&(?!amp;|lt;|gt;|quot;)/.test(bare)) return refusal(400, "Bad Request: can't parse entities");
      const text = bare.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
      if (text.length === 0 || text.length > 4096) return refusal(400, "Bad Request: wrong length");
      const mentions = html.match(/(?<=<a href="tg:\/\/user\?id=)\d+|\B@\w+/g) ?? [];
      return {
        status: 200,
        body: JSON.stringify({ ok: true, result: { text } }),
        message: { text, mentions },
      };
    },
  });
  const config = { kind: "telegram", apiUrl: new URL(receiver.url).origin, token, chat: String(CHAT) };
  return { ...receiver, config };
}
