import type { Redis } from "ioredis";
import { z } from "zod";
import { parseStored } from "../dispatches/records.js";
import { keys } from "../keys.js";

const holdSchema = z.object({
  kind: z.enum(["auth", "quota", "rate-limit", "outage"]),
  summary: z.string(),
  until: z.number(),
});
/** An agent is out of service, for every node. */
export type Hold = z.infer<typeof holdSchema>;

export async function loadHold(redis: Redis, account: string): Promise<Hold | null> {
  const json = await redis.get(keys.hold(account));
  return json === null ? null : parseStored(holdSchema, json);
}

export async function placeHold(redis: Redis, account: string, hold: Hold): Promise<void> {
  const leftMs = Math.max(1, Math.ceil(hold.until - Date.now()));
  await redis.set(keys.hold(account), JSON.stringify(hold), "PX", leftMs);
}

export async function liftHold(redis: Redis, account: string): Promise<void> {
  await redis.del(keys.hold(account));
}
