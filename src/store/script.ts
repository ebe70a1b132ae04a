import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { messageOf } from "../common/errors.js";

export type Script = (redis: Redis, keys: string[], args: (string | number)[]) => Promise<unknown>;

/** Calls a Lua script by its hash, and sends its text only to a server that has not seen it. */
export function script(lua: string): Script {
  const sha = createHash("sha1").update(lua).digest("hex");
  return async (redis, keys, args) => {
    try {
      return await redis.evalsha(sha, keys.length, ...keys, ...args);
    } catch (error) {
      if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
      return redis.eval(lua, keys.length, ...keys, ...args);
    }
  };
}
