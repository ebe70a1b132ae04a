// The rules that turn a pull request's reviews into requests for work.
import type { SharedState } from "../../store/shared-state.js";
import { instructionIn } from "../addressing.js";
import type { Review, ReviewComment } from "../code-host.js";
import { markerOf, withoutMarker } from "./marker.js";
import { personOf } from "./names.js";

const ACCESS_TTL_MS = 10 * 60_000;

interface ReviewAuthor {
  id: number;
  login: string;
}

/** A review that was submitted, and has not been dismissed. */
export interface SubmittedReview<User> {
  id: string;
  user: User;
  at: number;
  verdict: "approve" | "request-changes" | "comment";
  body: string;
}

export interface DiffComment<User> extends Omit<ReviewComment, "earlier"> {
  /** Higher for a later comment. */
  id: number;
  reviewId: string;
  /** Null if the account was deleted. */
  user: User | null;
}

export interface ReviewTrust<User> {
  botNames: string[];
  isUs(user: User): boolean;
  isBot(user: User): boolean;
  mayDirect(user: User): Promise<boolean>;
}

/** Both lists are oldest first. */
export async function judgeReviews<User extends ReviewAuthor>(
  submitted: SubmittedReview<User>[],
  inline: DiffComment<User>[],
  trust: ReviewTrust<User>,
): Promise<Review[]> {
  const reviews: Review[] = [];
  for (const [index, { id, user, at, verdict, body }] of submitted.entries()) {
    const requestsChanges = verdict === "request-changes";
    const takenBack =
      requestsChanges &&
      submitted.slice(index).some((later) => later.user.id === user.id && later.verdict === "approve");
    if (takenBack) continue;
    const own = inline.filter((one) => one.reviewId === id && markerOf(one.body) === null);
    if (!requestsChanges && !body && own.length === 0) continue;

    const review = { id, by: personOf(user), at, requestsChanges };
    const asked = requestsChanges ? { body, own } : await partsForBot(trust.botNames, body, own);
    const ignored = "reason" in asked ? asked : await distrustOf(trust, user);
    if (ignored) reviews.push({ ...review, body: "", comments: [], ignored });
    else if ("own" in asked) {
      const comments: ReviewComment[] = [];
      for (const comment of asked.own) comments.push(await inThread(trust, comment, inline));
      reviews.push({ ...review, body: asked.body, comments });
    }
  }
  return reviews;
}

/** Cached, because every sweep sees the same reviews again. */
export async function cachedAccess(
  shared: SharedState,
  key: string,
  check: () => Promise<boolean>,
): Promise<boolean> {
  const known = await shared.get(key);
  if (known !== null) return known === "true";
  const allowed = await check();
  await shared.set(key, String(allowed), ACCESS_TTL_MS);
  return allowed;
}

/** A mention in the review's own text covers all of its comments. Otherwise each comment needs its own. */
async function partsForBot<Part extends { body: string }>(
  botNames: string[],
  body: string,
  own: Part[],
): Promise<{ body: string; own: Part[] } | NonNullable<Review["ignored"]>> {
  const [whole, ...verbs] = await Promise.all(
    [{ body }, ...own].map(async (part) => (await instructionIn(part.body, botNames, false))?.verb),
  );
  if (whole === "reply") return { body, own };
  if (verbs.includes("reply")) return { body, own: own.filter((_, index) => verbs[index] === "reply") };
  return (whole ?? verbs.find(Boolean))
    ? { reason: "bad_command", detail: "Give commands in the pull request's conversation, not in a review." }
    : { reason: "not_for_the_bot", detail: "It neither requests changes nor mentions the bot." };
}

async function distrustOf<User extends ReviewAuthor>(
  trust: ReviewTrust<User>,
  user: User,
): Promise<Review["ignored"]> {
  if (trust.isBot(user)) return { reason: "other_bot", detail: `${user.login} is a bot.` };
  if (await trust.mayDirect(user)) return undefined;
  return { reason: "not_authorised", detail: `${user.login} may not direct the bot here.` };
}

async function inThread<User extends ReviewAuthor>(
  trust: ReviewTrust<User>,
  comment: DiffComment<User>,
  all: DiffComment<User>[],
): Promise<ReviewComment> {
  const { id, thread, path, line, outdated } = comment;
  const earlier: ReviewComment["earlier"] = [];
  for (const { user, body } of all.filter((other) => other.thread === thread && other.id < id)) {
    if (user && trust.isUs(user) && markerOf(body) !== null)
      earlier.push({ from: "bot", body: withoutMarker(body) });
    else if (!user || (await distrustOf(trust, user))) earlier.push({ from: "outsider" });
    else earlier.push({ from: "team", author: user.login, body });
  }
  return { thread, path, line, outdated, body: comment.body, earlier };
}
