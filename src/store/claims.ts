import type { Redis } from "ioredis";
import { DEDUPE_SECONDS, keys } from "./keys.js";

/** Whether `claimant` is the first to claim this name. It stays the first however often it asks. */
export async function claimOnce(redis: Redis, name: string, claimant: string): Promise<boolean> {
  await redis.set(keys.claim(name), claimant, "EX", DEDUPE_SECONDS, "NX");
  return (await redis.get(keys.claim(name))) === claimant;
}
