import type { Redis } from "ioredis";
import { SetupError } from "../common/errors.js";
import { keys } from "./keys.js";

const FORMAT_VERSION = 1;

/** Marks a new store with this release's format, and refuses one that this release might misread. */
export async function checkFormat(redis: Redis): Promise<void> {
  // Reading first lets a node start, and commands run, while Redis is full.
  if ((await redis.exists(keys.format)) === 0) await redis.set(keys.format, FORMAT_VERSION, "NX");
  const stored = await redis.get(keys.format);
  if (Number(stored) === FORMAT_VERSION) return;
  throw new SetupError(
    `The data in Redis has format version ${stored}, and this release reads version ${FORMAT_VERSION}. ` +
      "A newer Countersign wrote it: upgrade this one, or point `redis` at another database.",
  );
}
