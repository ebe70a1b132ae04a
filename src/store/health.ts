import type { Redis } from "ioredis";
import { messageOf } from "../common/errors.js";
import { keys } from "./keys.js";

/** Says what to do if Redis refused a write for lack of room, and is null for any other error. */
export function describeFullRedis(error: unknown): string | null {
  // A failed transaction's message says only "discarded". The reasons are in `previousErrors`.
  const causes: unknown[] =
    error instanceof Error && "previousErrors" in error && Array.isArray(error.previousErrors)
      ? error.previousErrors
      : [];
  const message = [error, ...causes].map(messageOf).join("\n");
  if (/\bOOM command not allowed/.test(message))
    return "Redis is full. Raise its maxmemory, or shorten `retention` in the config.";
  return /\bMISCONF\b/.test(message) ? "Redis cannot write to its disk. Free some space there." : null;
}

/** Why Redis cannot store anything now, or null if it can. */
export async function whyRedisCannotWrite(redis: Redis): Promise<string | null> {
  try {
    await redis.set(keys.probe, "", "EX", 60);
    return null;
  } catch (error) {
    return describeFullRedis(error) ?? "Redis is unreachable.";
  }
}

/** The settings under which Redis could lose what was acknowledged. Hosted servers often refuse CONFIG, but not INFO. */
export async function riskySettings(redis: Redis): Promise<string[]> {
  const info = await redis.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];
  const policy = field("maxmemory_policy") ?? "noeviction";
  return [
    policy !== "noeviction" &&
      `Redis may evict dispatches, as its maxmemory-policy is ${policy}. Set it to noeviction.`,
    field("aof_enabled") === "0" &&
      "Redis would lose recent events in a crash. Set `appendonly yes` and `appendfsync always`.",
  ].filter((warning) => warning !== false);
}
