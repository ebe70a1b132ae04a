// What Gitea stores about a pull request's reviews.
import { z } from "zod";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo, userSchema } from "../names.js";

const timeSchema = z.iso.datetime({ offset: true }).transform((time) => Date.parse(time));

/** A request for a review is listed as a review too, in the state `REQUEST_REVIEW`. */
const reviewSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  state: z.string(),
  body: z.string(),
  dismissed: z.boolean(),
  /** The diff has changed since. */
  stale: z.boolean(),
  /** It counts towards the approvals that the base requires. */
  official: z.boolean(),
  commit_id: z.string(),
  comments_count: z.number(),
  /** In fact the time of the review's first pending comment, if it had any. */
  submitted_at: timeSchema,
});
const commentSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  path: z.string(),
  /** The line in the new file, or 0. */
  position: z.number(),
  /** The line in the old file, or 0. */
  original_position: z.number(),
  body: z.string(),
  created_at: timeSchema,
});
const eventSchema = z.object({
  /** Events and comments are numbered together. */
  id: z.number(),
  type: z.string(),
  created_at: timeSchema,
  review_id: z.number(),
  assignee: userSchema.nullable(),
  assignee_team: z.object({ name: z.string() }).nullable(),
  removed_assignee: z.boolean(),
});

export interface PullAddress {
  repo: string;
  number: number;
}
export type GiteaReview = z.infer<typeof reviewSchema>;
export type CodeComment = z.infer<typeof commentSchema> & { review: GiteaReview };
export type PullTimelineEvent = z.infer<typeof eventSchema>;

export function listReviews({ api }: GiteaContext, { repo, number }: PullAddress): Promise<GiteaReview[]> {
  return api.list(reviewSchema, ({ repos }, paging) =>
    repos.repoListPullReviews(...ownerAndRepo(repo), number, paging),
  );
}

/** Oldest first. Gitea lists them only review by review. */
export async function listCodeComments(
  { api }: GiteaContext,
  { repo, number }: PullAddress,
  reviews: GiteaReview[],
): Promise<CodeComment[]> {
  const all: CodeComment[] = [];
  for (const review of reviews.filter(({ comments_count: count }) => count > 0)) {
    const comments = await api.call(z.array(commentSchema).nullable(), ({ repos }) =>
      repos.repoGetPullReviewComments(...ownerAndRepo(repo), number, review.id),
    );
    all.push(...(comments ?? []).map((comment) => ({ ...comment, review })));
  }
  return all.toSorted((one, other) => one.id - other.id);
}

/** Asks for no page, which gives every event. A page of the timeline does not say whether another follows. */
export async function readTimeline(
  { api }: GiteaContext,
  { repo, number }: PullAddress,
): Promise<PullTimelineEvent[]> {
  const events = await api.call(z.array(eventSchema).nullable(), ({ repos }) =>
    repos.issueGetCommentsAndTimeline(...ownerAndRepo(repo), number),
  );
  return events ?? [];
}

/** The event tells when a review was really submitted. */
export function submissionOf(
  review: GiteaReview,
  timeline: PullTimelineEvent[],
): PullTimelineEvent | undefined {
  return timeline.find(({ type, review_id: id }) => type === "review" && id === review.id);
}

export function submittedAt(review: GiteaReview, timeline: PullTimelineEvent[]): number {
  return submissionOf(review, timeline)?.created_at ?? review.submitted_at;
}
