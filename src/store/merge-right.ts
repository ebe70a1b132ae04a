// Two indexes of `Dispatch.watched`, which the commit script keeps in step with it.
import type { Redis } from "ioredis";
import { z } from "zod";
import type { Dispatch } from "../dispatch/model/dispatch.js";
import { REVERT_WATCH_MS } from "../dispatch/model/watched-merges.js";
import { parseStored } from "./dispatches/records.js";
import { keys } from "./keys.js";

const suspensionSchema = z.object({
  repo: z.string(),
  dispatch: z.string(),
  issue: z.string(),
  why: z.string(),
  at: z.number(),
});
/** Why a repo's pull requests are not merged unreviewed. `issue` is the one whose merge caused it. */
export type RepoSuspension = z.infer<typeof suspensionSchema>;

/** Oldest first. Each of a repo's merges can cause one. */
export async function listSuspensions(redis: Redis, repo?: string): Promise<RepoSuspension[]> {
  return (await redis.hvals(keys.suspensions))
    .map((json) => parseStored(suspensionSchema, json))
    .filter((one) => repo === undefined || one.repo.toLowerCase() === repo.toLowerCase())
    .toSorted((one, other) => one.at - other.at);
}

export async function suspensionOf(redis: Redis, repo: string): Promise<RepoSuspension | null> {
  return (await listSuspensions(redis, repo))[0] ?? null;
}

/** The dispatches whose merges in this repo are recent enough to be watched. Forgets the others. */
export async function idsWithRecentMerges(redis: Redis, repo: string, now: number): Promise<string[]> {
  await redis.zremrangebyscore(keys.recentMerges(repo), "-inf", now - REVERT_WATCH_MS);
  return redis.zrange(keys.recentMerges(repo), "0", "-1");
}

/** The Redis commands that bring both indexes up to date with a change to a dispatch. */
export function watchIndexUpdates(
  before: Dispatch | null,
  { id, issue, watched = [] }: Dispatch,
): string[][] {
  const fieldOf = (commit: string): string => `${id}:${commit}`;
  const removals = (before?.watched ?? []).map(({ commit }) => ["HDEL", keys.suspensions, fieldOf(commit)]);
  const additions = watched.flatMap(({ repo, commit, at, suspension }) => {
    const recent = ["ZADD", keys.recentMerges(repo), String(at), id];
    if (!suspension) return [recent];
    const entry: RepoSuspension = { repo, dispatch: id, issue: issue.identifier, ...suspension };
    return [recent, ["HSET", keys.suspensions, fieldOf(commit), JSON.stringify(entry)]];
  });
  return [...removals, ...additions];
}
