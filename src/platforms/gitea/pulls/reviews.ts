import type { Review } from "../../code-host.js";
import { cachedAccess, type DiffComment, judgeReviews, type SubmittedReview } from "../../forge/reviews.js";
import { authorshipIn, mayDirect } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import type { GiteaUser } from "../names.js";
import {
  type CodeComment,
  type GiteaReview,
  listCodeComments,
  listReviews,
  type PullAddress,
  type PullTimelineEvent,
  readTimeline,
  submissionOf,
  submittedAt,
} from "./review-records.js";
import { threadOf } from "./threads.js";

/** Gitea shows a deleted account under this id. Its own accounts, such as that of Actions, have lower ones. */
const DELETED_USER = -1;
const WITHHELD = "(This comment is withheld. It was changed, and someone without write access can edit it.)";
/** The other states are those of a pending review and of a request for one. */
const VERDICTS: Record<string, SubmittedReview<GiteaUser>["verdict"]> = {
  APPROVED: "approve",
  REQUEST_CHANGES: "request-changes",
  COMMENT: "comment",
};

export async function readReviews(context: GiteaContext, pull: PullAddress): Promise<Review[]> {
  const listed = (await listReviews(context, pull)).filter(({ state }) => state in VERDICTS);
  if (listed.length === 0) return [];
  const timeline = await readTimeline(context, pull);
  const comments = await listCodeComments(context, pull, listed);

  const submitted: SubmittedReview<GiteaUser>[] = [];
  for (const review of listed) {
    const { id, user, state, body } = review;
    if (!exists(user) || isDismissed(review, listed, timeline)) continue;
    const at = submittedAt(review, timeline);
    submitted.push({ id: String(id), user, at, verdict: VERDICTS[state] ?? "comment", body });
  }
  const inline: DiffComment<GiteaUser>[] = [];
  const authorship = authorshipIn(context, pull.repo);
  for (const comment of comments) {
    const { id, review, user, path, position, original_position: oldLine, created_at: at } = comment;
    const body = comment.updated_at !== at && (await authorship.outsidersEditAll()) ? WITHHELD : comment.body;
    const isReply = isLaterReply(comment, timeline);
    const reviewId = isReply ? `reply-${id}` : String(review.id);
    if (isReply && exists(user)) submitted.push({ id: reviewId, user, at, verdict: "comment", body: "" });
    const place = { path, line: position || oldLine || null, outdated: review.stale || oldLine > 0 };
    inline.push({ id, reviewId, user, body, thread: threadOf(comment, comments), ...place });
  }

  const bot = await context.bot();
  const { repo } = pull;
  return judgeReviews(
    submitted.toSorted((one, other) => one.at - other.at),
    inline,
    {
      botNames: [bot.login],
      isUs: ({ id }) => id === bot.id,
      isBot: ({ id }) => id < 0,
      mayDirect: (user) =>
        cachedAccess(context.shared, `gitea:reviewer:${repo.toLowerCase()}:${user.id}`, () =>
          mayDirect(context, repo, user),
        ),
    },
  );
}

function exists(user: GiteaUser | null): user is GiteaUser {
  return user !== null && user.id !== DELETED_USER;
}

/**
 * Gitea files a reply from the browser under the review that it answers, whoever writes it. Such a reply is judged as a
 * review of its own, so that it does not borrow the reviewer's authority.
 */
function isLaterReply({ id, user, review }: CodeComment, timeline: PullTimelineEvent[]): boolean {
  return user?.id !== review.user?.id || id > (submissionOf(review, timeline)?.id ?? Infinity);
}

/** Gitea also marks a review as dismissed when its author gives a later verdict, which withdraws nothing by itself. */
function isDismissed(review: GiteaReview, all: GiteaReview[], timeline: PullTimelineEvent[]): boolean {
  if (!review.dismissed) return false;
  if (timeline.some(({ type, review_id: id }) => type === "dismiss_review" && id === review.id)) return true;
  return !all.some(
    ({ id, user, state }) => id > review.id && user?.id === review.user?.id && state !== "COMMENT",
  );
}
