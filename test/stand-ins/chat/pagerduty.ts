import { randomBytes, randomUUID } from "node:crypto";
import { z } from "zod";
import { parseJson, startReceiver } from "./receiver.js";

const MAX_BODY_BYTES = 512 * 1024;

const routed = z.object({ routing_key: z.string().length(32), dedup_key: z.string().max(255) });
const eventSchema = z.discriminatedUnion("event_action", [
  routed.extend({
    event_action: z.literal("trigger"),
    dedup_key: routed.shape.dedup_key.default(() => randomUUID()),
    payload: z.object({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
    }),
  }),
  routed.extend({ event_action: z.enum(["acknowledge", "resolve"]) }),
]);

/** Events API v2 for one service. Its messages are the actions that it has taken in. */
export async function startPagerDuty() {
  const routingKey = randomBytes(16).toString("hex");
  const alerts: { key: string; summary: string; status: "triggered" | "acknowledged" | "resolved" }[] = [];
  const receiver = await startReceiver<string>({
    path: "/v2/enqueue",
    notFound: { status: 404 },
    receive(body) {
      const event = eventSchema.safeParse(parseJson(body)).data;
      if (event?.routing_key !== routingKey || Buffer.byteLength(body) > MAX_BODY_BYTES)
        return { status: 400 };
      const open = alerts.find(({ key, status }) => key === event.dedup_key && status !== "resolved");
      if (event.event_action === "trigger") {
        if (!open) alerts.push({ key: event.dedup_key, summary: event.payload.summary, status: "triggered" });
      } else if (open) open.status = event.event_action === "resolve" ? "resolved" : "acknowledged";
      const reply = JSON.stringify({ status: "success", dedup_key: event.dedup_key });
      return { status: 202, body: reply, message: event.event_action };
    },
  });
  const config = { kind: "pagerduty", apiUrl: new URL(receiver.url).origin, routingKey };
  return { ...receiver, config, alerts: () => structuredClone(alerts) };
}
