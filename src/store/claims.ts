import type { Redis } from "ioredis";
import { keys } from "./keys.js";

/** True for exactly one caller per period, across all nodes. */
export async function claimTurn(redis: Redis, name: string, periodMs: number): Promise<boolean> {
  return (await redis.set(keys.claim(`turn:${name}`), "", "PX", Math.ceil(periodMs), "NX")) !== null;
}
