import type { Redis } from "ioredis";
import { keys } from "./keys.js";

/** True for one caller, on any node, in each period. */
export async function claimTurn(redis: Redis, name: string, periodMs: number): Promise<boolean> {
  return (await redis.set(keys.claim(`turn:${name}`), "", "PX", Math.ceil(periodMs), "NX")) !== null;
}
