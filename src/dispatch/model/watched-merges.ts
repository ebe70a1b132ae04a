import { z } from "zod";
import { GRADES } from "./grade.js";

const DAY_MS = 86_400_000;
/** How long after a merge a revert is looked for. */
export const REVERT_WATCH_MS = 30 * DAY_MS;
/** Shorter, because reading a commit's CI costs requests for each merge. */
export const CI_WATCH_MS = DAY_MS;

/** A landing that is being watched, and what has been found. It outlives retention and later rounds. */
export const watchedMergeSchema = z.object({
  repo: z.string(),
  baseBranch: z.string(),
  pull: z.number(),
  commit: z.hex(),
  /** `commit` is the pull request's own tip. */
  fastForward: z.boolean(),
  at: z.number(),
  grade: z.enum(GRADES).nullable(),
  byService: z.boolean(),
  ciFailed: z.boolean().optional(),
  /** The commit that reverted it. */
  revert: z.hex().optional(),
  /** Set while this merge keeps its repo from merging unreviewed. */
  suspension: z.object({ why: z.string(), at: z.number() }).optional(),
});
export type WatchedMerge = z.infer<typeof watchedMergeSchema>;

export function isWatched({ at, revert }: WatchedMerge, now: number): boolean {
  return revert === undefined && now - at < REVERT_WATCH_MS;
}

export type WatchEvent =
  | { type: "merge-reverted"; commit: string; revert: string }
  | { type: "merge-failed-ci"; commit: string; checks: string[] }
  /** A `merge` command lifts the repo's suspensions from up to `at`. `isOrigin` marks the dispatch that was given it. */
  | { type: "merging-restored"; repo: string; by: string; at: number; isOrigin: boolean };
