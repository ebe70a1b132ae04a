import { randomBytes } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { keys } from "./keys.js";

/** The API token if the config sets none. The first node to ask generates it. */
export async function storedApiToken(redis: Redis): Promise<string> {
  await redis.set(keys.apiToken, randomBytes(32).toString("base64url"), "NX");
  return z.string().parse(await redis.get(keys.apiToken));
}
