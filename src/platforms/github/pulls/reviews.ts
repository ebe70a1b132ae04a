import { z } from "zod";
import type { Review } from "../../code-host.js";
import { listWithEtag } from "../api/conditional-reads.js";
import type { GitHubContext } from "../context.js";
import { hasWriteAccess } from "../issues/read.js";
import { personOf, userSchema } from "../names.js";
import { timeSchema } from "../webhooks/reduce.js";

const ACCESS_TTL_MS = 10 * 60_000;

const reviewSchema = z.object({
  id: z.number(),
  user: userSchema.nullable(),
  state: z.string(),
  body: z.string().nullable(),
  submitted_at: timeSchema.nullish(),
});
const inlineSchema = z.object({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  /** Null once later commits have changed that line. */
  line: z.number().nullish(),
  body: z.string(),
});

export async function readReviews(context: GitHubContext, repo: string, number: number): Promise<Review[]> {
  function list<T>(what: string, item: z.ZodType<T>): Promise<T[]> {
    const route = `GET /repos/{owner}/{repo}/pulls/{number}/${what}`;
    const request = { route, params: { number }, reply: z.array(item) };
    return listWithEtag(context, repo, request, (page) => page);
  }

  const oldestFirst = await list("reviews", reviewSchema);
  const active: Omit<Review, "comments">[] = [];
  for (const [index, { id, user, state, body, submitted_at: time }] of oldestFirst.entries()) {
    if (state !== "CHANGES_REQUESTED" || user?.type !== "User" || !time) continue;
    const takenBack = oldestFirst
      .slice(index)
      .some((later) => later.user?.id === user.id && later.state === "APPROVED");
    if (!takenBack && (await isReviewer(context, repo, user.login)))
      active.push({ id: String(id), by: personOf(user), at: Date.parse(time), body: body ?? "" });
  }

  const inline = active.length > 0 ? await list("comments", inlineSchema) : [];
  return active.map((review) => ({
    ...review,
    comments: inline
      .filter((comment) => String(comment.pull_request_review_id) === review.id)
      .map(({ path, line, body }) => ({ path, line: line ?? null, body })),
  }));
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
