// Each repo's merge queue. Only the commit script writes it.
import type { Redis } from "ioredis";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { loadDispatches } from "./dispatches/queries.js";
import { keys } from "./keys.js";

export interface MergeQueue {
  repo: string;
  /** The head first. */
  entries: Dispatch[];
}

/** How many are ahead of this dispatch. 0 too if it is not queued. */
export async function rankInMergeQueue(redis: Redis, { id, target }: Dispatch): Promise<number> {
  return (await redis.zrank(keys.mergeQueue(target?.repo ?? ""), id)) ?? 0;
}

/** Those that are not empty, by the repo's name. */
export async function listMergeQueues(redis: Redis): Promise<MergeQueue[]> {
  const repos = (await redis.smembers(keys.mergingRepos)).toSorted();
  return Promise.all(
    repos.map(async (repo) => ({
      repo,
      entries: await loadDispatches(redis, await redis.zrange(keys.mergeQueue(repo), "0", "-1")),
    })),
  );
}
