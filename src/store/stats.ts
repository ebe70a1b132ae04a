import type { Redis } from "ioredis";
import { z } from "zod";
import { type Count, counterSchema } from "./counters.js";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

const fieldSchema = z.tuple([z.string().nullable(), z.string().nullable(), counterSchema]);

/** `commit` writes them. */
export async function countsOn(redis: Redis, day: string): Promise<Count[]> {
  return Object.entries(await redis.hgetall(keys.stats(day))).flatMap(([field, amount]) => {
    const [repo, agent, counter] = parseStored(fieldSchema, field);
    return amount === "0" ? [] : [{ repo, agent, counter, amount: Number(amount) }];
  });
}
