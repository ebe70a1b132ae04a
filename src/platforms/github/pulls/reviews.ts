import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { Review } from "../../code-host.js";
import { writeKeyOf } from "../../forge/create-once.js";
import { markerFor, markerOf, withMarker } from "../../forge/marker.js";
import { currentVerdicts, type ReviewVerdict } from "../../forge/merge-facts.js";
import { addressOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { cachedAccess, type DiffComment, judgeReviews, type SubmittedReview } from "../../forge/reviews.js";
import { listWithEtag } from "../api/conditional-reads.js";
import { createOnce } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { hasWriteAccess } from "../issues/read.js";
import { type GitHubUser, userSchema } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";

// Every inline comment belongs to a review. GitHub wraps a lone comment, or a reply, in a review with no text.

const VERDICTS: Record<string, "approve" | "request-changes"> = {
  APPROVED: "approve",
  CHANGES_REQUESTED: "request-changes",
};
const PULL = "/repos/{owner}/{repo}/pulls/{number}";

const reviewSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  state: z.string(),
  body: z.string().nullable(),
  /** Null if the commit is gone. */
  commit_id: z.string().nullish(),
  submitted_at: timeSchema.nullish(),
});
const inlineSchema = z.object({
  id: z.number(),
  pull_request_review_id: z.number().nullable(),
  /** The first comment of the thread, which itself has none. */
  in_reply_to_id: z.number().nullish(),
  user: userSchema.nullable(),
  path: z.string(),
  /** Null once later commits have changed that line. */
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  body: z.string(),
});
type ListedReview = z.infer<typeof reviewSchema>;
type InlineComment = z.infer<typeof inlineSchema>;

/** Oldest first. */
export function listReviews(context: GitHubContext, repo: string, number: number): Promise<ListedReview[]> {
  const request = { route: `GET ${PULL}/reviews`, params: { number }, reply: z.array(reviewSchema) };
  return listWithEtag(context, repo, request, (page) => page);
}

function listInline(context: GitHubContext, repo: string, number: number): Promise<InlineComment[]> {
  const request = { route: `GET ${PULL}/comments`, params: { number }, reply: z.array(inlineSchema) };
  return listWithEtag(context, repo, request, (page) => page);
}

export async function readReviews(context: GitHubContext, repo: string, number: number): Promise<Review[]> {
  const listed = await listReviews(context, repo, number);
  if (listed.length === 0) return [];
  const inline = await listInline(context, repo, number);
  const us = await context.identity();
  return judgeReviews(listed.flatMap(ifSubmitted), inline.map(diffCommentOf), {
    botNames: us.botNames,
    isUs: (user) => us.is(user),
    isBot: ({ type }) => type !== "User",
    mayDirect: ({ login }) =>
      cachedAccess(context.shared, `github:reviewer:${repo}:${login}`.toLowerCase(), () =>
        hasWriteAccess(context, repo, login),
      ),
  });
}

/** Roles are not cached here, so that the approval of someone who has lost access stops counting at once. */
export async function readVerdicts(
  context: GitHubContext,
  repo: string,
  number: number,
): ReturnType<typeof currentVerdicts> {
  const verdicts = (await listReviews(context, repo, number)).flatMap(
    ({ user, state, commit_id: commit, submitted_at: time }): ReviewVerdict<GitHubUser>[] => {
      const verdict = state === "DISMISSED" ? "dismissed" : VERDICTS[state];
      return user && time && verdict ? [{ user, verdict, commit: commit ?? "", at: Date.parse(time) }] : [];
    },
  );
  const us = await context.identity();
  return currentVerdicts(verdicts, {
    isUs: (user) => us.is(user),
    isBot: ({ type }) => type !== "User",
    mayDirect: ({ login }) => hasWriteAccess(context, repo, login),
  });
}

function ifSubmitted({
  id,
  user,
  state,
  body,
  submitted_at: time,
}: ListedReview): SubmittedReview<GitHubUser>[] {
  if (!user || !time || state === "DISMISSED") return [];
  const verdict = VERDICTS[state] ?? "comment";
  return [{ id: String(id), user, at: Date.parse(time), verdict, body: body ?? "" }];
}

function diffCommentOf(comment: InlineComment): DiffComment<GitHubUser> {
  const { id, user, path, body, line = null, original_line: original = null } = comment;
  return {
    id,
    reviewId: String(comment.pull_request_review_id),
    user,
    thread: String(comment.in_reply_to_id ?? id),
    path,
    line: line ?? original,
    outdated: line === null && original !== null,
    body,
  };
}

/** GitHub takes a reply only to a thread's first comment. If that was deleted, nothing is posted. */
export function replyInThread(
  context: GitHubContext,
  pull: Issue,
  writeId: string,
  { thread, body }: { thread: string; body: string },
): Promise<void> {
  const { repo, number } = addressOf(pull);
  const marker = markerFor(writeId);
  return createOnce(context, writeKeyOf(pull, writeId), {
    async exists() {
      const us = await context.identity();
      const comments = await context.api.list(pull, { route: `GET ${PULL}/comments`, reply: inlineSchema });
      const isPosted = comments.some((one) => one.user && us.is(one.user) && markerOf(one.body) === marker);
      return isPosted || !comments.some(({ id }) => String(id) === thread);
    },
    create() {
      const route = `POST ${PULL}/comments/{thread}/replies`;
      const params = { number, thread, body: withMarker(body, marker) };
      return nullOnStatus([404], context.api.call(repo, { route, params, reply: z.unknown() }));
    },
  });
}
