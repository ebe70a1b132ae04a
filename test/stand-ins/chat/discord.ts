import { randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson, type Receiver, startReceiver } from "./receiver.js";

const ids = z.array(z.string().regex(/^\d+$/)).default([]);
const payloadSchema = z.object({
  content: z.string().min(1).max(2000),
  allowed_mentions: z
    .object({ parse: z.array(z.enum(["users", "roles", "everyone"])).default([]), users: ids, roles: ids })
    .prefault({ parse: ["users"] }),
});

interface DiscordMessage {
  content: string;
  /** Whom Discord would notify. */
  mentions: string[];
}

export function startDiscord(): Promise<Receiver<DiscordMessage>> {
  return startReceiver({
    path: `/api/webhooks/1001/${randomUUID()}`,
    notFound: { status: 404, body: '{"message":"Unknown Webhook","code":10015}' },
    receive(body, _headers, query) {
      const payload = payloadSchema.safeParse(parseJson(body)).data;
      if (!payload) return { status: 400, body: '{"message":"Invalid Form Body","code":50035}' };
      const { content, allowed_mentions: allowed } = payload;
      const mentions = [...content.matchAll(/<@(&?)(\d+)>|@everyone|@here/g)]
        .filter(([, role, id]) => {
          if (!id) return allowed.parse.includes("everyone");
          const kind = role ? "roles" : "users";
          return allowed.parse.includes(kind) || allowed[kind].includes(id);
        })
        .map(([mention]) => mention);
      const reply =
        query.get("wait") === "true" ? { status: 200, body: JSON.stringify({ content }) } : { status: 204 };
      return { ...reply, message: { content, mentions } };
    },
  });
}
