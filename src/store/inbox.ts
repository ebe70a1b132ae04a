import type { Redis } from "ioredis";
import { z } from "zod";
import { issueSchema } from "../dispatch/issue.js";
import { DEDUPE_SECONDS, keys } from "./keys.js";
import { script } from "./script.js";

export const letterSchema = z.object({
  tracker: issueSchema.shape.tracker,
  key: z.string(),
  notice: z.unknown(),
  /** It was found by the sweep. */
  swept: z.boolean().optional(),
});
/** An acknowledged webhook. */
export type Letter = z.infer<typeof letterSchema>;

const BATCH = 100;

// The append comes first: a Redis that is out of memory refuses only a script's first write.
const append = script(`
  if redis.call("EXISTS", KEYS[1]) == 1 then return 0 end
  redis.call("XADD", KEYS[2], "*", "letter", ARGV[1])
  redis.call("SET", KEYS[1], "", "EX", ARGV[2])
  return 1
`);

export async function storeLetter(redis: Redis, letter: Letter): Promise<"stored" | "duplicate"> {
  const received = keys.received(`${letter.tracker}:${letter.key}`);
  const added = await append(redis, [received, keys.inbox], [JSON.stringify(letter), DEDUPE_SECONDS]);
  return added === 1 ? "stored" : "duplicate";
}

/** Blocks its connection until there are letters. They stay in the inbox until they are removed. */
export async function awaitLetters(redis: Redis): Promise<{ id: string; letter: Letter }[]> {
  const streams = await redis.xread("COUNT", BATCH, "BLOCK", 30_000, "STREAMS", keys.inbox, "0");
  return (streams?.[0]?.[1] ?? []).map(([id, [, json = ""]]) => ({
    id,
    letter: letterSchema.parse(JSON.parse(json)),
  }));
}

export async function removeLetters(redis: Redis, ids: string[]): Promise<void> {
  if (ids.length > 0) await redis.xdel(keys.inbox, ...ids);
}
