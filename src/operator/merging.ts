import type { Redis } from "ioredis";
import { z } from "zod";
import { listMergeQueues } from "../store/merge-queue.js";
import { listSuspensions } from "../store/merge-right.js";
import { dated, timeSchema } from "./views.js";

export const mergingSchema = z.object({
  mergeQueues: z
    .array(
      z.object({
        repo: z.string(),
        entries: z.array(z.object({ dispatch: z.string(), issue: z.string(), title: z.string() })),
      }),
    )
    .describe("The pull requests that wait for their turn to be merged, head first."),
  suspensions: z
    .array(
      z.object({
        repo: z.string(),
        dispatch: z.string(),
        issue: z.string(),
        why: z.string(),
        at: timeSchema,
      }),
    )
    .describe("The merges that keep their repos from merging unreviewed."),
});
/** The present state of merging in all repos. */
export type MergingView = z.infer<typeof mergingSchema>;

export async function mergingViewOf(redis: Redis): Promise<MergingView> {
  const [queues, suspensions] = await Promise.all([listMergeQueues(redis), listSuspensions(redis)]);
  return {
    mergeQueues: queues.map(({ repo, entries }) => ({
      repo,
      entries: entries.map(({ id, issue }) => ({
        dispatch: id,
        issue: issue.identifier,
        title: issue.title,
      })),
    })),
    suspensions: suspensions.map(dated),
  };
}
