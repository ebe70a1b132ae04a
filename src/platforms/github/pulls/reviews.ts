import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { instructionIn } from "../../addressing.js";
import type { Review, ReviewComment } from "../../code-host.js";
import { addressOf, personOf } from "../../forge/names.js";
import { nullOnStatus } from "../../forge/rejections.js";
import { listWithEtag } from "../api/conditional-reads.js";
import { writeKeyOf } from "../../forge/create-once.js";
import { createOnce } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { markerFor, markerOf, withMarker, withoutMarker } from "../../forge/marker.js";
import { hasWriteAccess } from "../issues/read.js";
import { type GitHubUser, userSchema } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";

// Every inline comment belongs to a review. GitHub wraps a lone comment, or a reply, in a review with no text.

const ACCESS_TTL_MS = 10 * 60_000;
const PULL = "/repos/{owner}/{repo}/pulls/{number}";

const reviewSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  state: z.string(),
  body: z.string().nullable(),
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
  const inline = listed.length > 0 ? await listInline(context, repo, number) : [];
  const reviews: Review[] = [];
  for (const [index, { id, user, state, body, submitted_at: time }] of listed.entries()) {
    const requestsChanges = state === "CHANGES_REQUESTED";
    const takenBack =
      requestsChanges &&
      listed.slice(index).some((later) => later.user?.id === user?.id && later.state === "APPROVED");
    if (!user || !time || takenBack || state === "DISMISSED") continue;
    const own = inline.filter((one) => one.pull_request_review_id === id && markerOf(one.body) === null);
    if (!requestsChanges && !body && own.length === 0) continue;

    const review = { id: String(id), by: personOf(user), at: Date.parse(time), requestsChanges };
    const asked = requestsChanges ? { body: body ?? "", own } : await partsForBot(context, body ?? "", own);
    const ignored = "reason" in asked ? asked : await distrustOf(context, repo, user);
    if (ignored) reviews.push({ ...review, body: "", comments: [], ignored });
    else if ("own" in asked) {
      const comments: ReviewComment[] = [];
      for (const comment of asked.own) comments.push(await inThread(context, repo, comment, inline));
      reviews.push({ ...review, body: asked.body, comments });
    }
  }
  return reviews;
}

/** A mention in the review's own text covers all of its comments. Otherwise each comment needs its own. */
async function partsForBot(
  context: GitHubContext,
  body: string,
  own: InlineComment[],
): Promise<{ body: string; own: InlineComment[] } | NonNullable<Review["ignored"]>> {
  const { botNames } = await context.identity();
  const [whole, ...verbs] = await Promise.all(
    [{ body }, ...own].map(async (part) => (await instructionIn(part.body, botNames, false))?.verb),
  );
  if (whole === "reply") return { body, own };
  if (verbs.includes("reply")) return { body, own: own.filter((_, index) => verbs[index] === "reply") };
  return (whole ?? verbs.find(Boolean))
    ? { reason: "bad_command", detail: "Give commands in the pull request's conversation, not in a review." }
    : { reason: "not_for_the_bot", detail: "It neither requests changes nor mentions the bot." };
}

async function distrustOf(
  context: GitHubContext,
  repo: string,
  user: GitHubUser,
): Promise<Review["ignored"]> {
  if (user.type !== "User") return { reason: "other_bot", detail: `${user.login} is a bot.` };
  if (await isReviewer(context, repo, user.login)) return undefined;
  return { reason: "not_authorised", detail: `${user.login} may not direct the bot here.` };
}

async function inThread(
  context: GitHubContext,
  repo: string,
  comment: InlineComment,
  all: InlineComment[],
): Promise<ReviewComment> {
  const us = await context.identity();
  const thread = threadOf(comment);
  const earlier: ReviewComment["earlier"] = [];
  for (const { user, body } of all.filter((other) => threadOf(other) === thread && other.id < comment.id)) {
    if (user && us.is(user) && markerOf(body) !== null)
      earlier.push({ from: "bot", body: withoutMarker(body) });
    else if (!user || (await distrustOf(context, repo, user))) earlier.push({ from: "outsider" });
    else earlier.push({ from: "team", author: user.login, body });
  }
  const { path, body, line = null, original_line: original = null } = comment;
  return {
    thread,
    path,
    line: line ?? original,
    outdated: line === null && original !== null,
    body,
    earlier,
  };
}

function threadOf({ id, in_reply_to_id: first }: InlineComment): string {
  return String(first ?? id);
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

/** Cached, because every sweep sees the same reviews again. */
async function isReviewer(context: GitHubContext, repo: string, login: string): Promise<boolean> {
  const key = `github:reviewer:${repo}:${login}`.toLowerCase();
  const known = await context.shared.get(key);
  if (known !== null) return known === "true";
  const allowed = await hasWriteAccess(context, repo, login);
  await context.shared.set(key, String(allowed), ACCESS_TTL_MS);
  return allowed;
}
