import type { Redis } from "ioredis";
import { DEDUPE_SECONDS, keys } from "./keys.js";

/** Whether `claimant` is the first to claim this name. It stays the first however often it asks. */
export async function claimOnce(redis: Redis, name: string, claimant: string): Promise<boolean> {
  await redis.set(keys.claim(name), claimant, "EX", DEDUPE_SECONDS, "NX");
  return (await redis.get(keys.claim(name))) === claimant;
}

/** True for one caller, on any node, in each period. */
export async function claimTurn(redis: Redis, name: string, periodMs: number): Promise<boolean> {
  return (await redis.set(keys.claim(`turn:${name}`), "", "PX", Math.ceil(periodMs), "NX")) !== null;
}
