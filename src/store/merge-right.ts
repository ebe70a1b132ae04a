import type { Redis } from "ioredis";
import { z } from "zod";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

export const repoSuspensionSchema = z.object({ issue: z.string(), why: z.string(), at: z.number() });
/** Why a repo's pull requests are not merged unreviewed. `issue` is the one whose merge caused it. */
export type RepoSuspension = z.infer<typeof repoSuspensionSchema>;

/** The earliest, if several merges have each caused one. */
export async function suspensionOf(redis: Redis, repo: string): Promise<RepoSuspension | null> {
  const all = (await redis.hvals(keys.suspensions(repo))).map((json) =>
    parseStored(repoSuspensionSchema, json),
  );
  return all.toSorted((one, other) => one.at - other.at)[0] ?? null;
}
