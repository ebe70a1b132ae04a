// Gitea has no threads of its own: it shows the comments at one path and line together.
import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { createOnce, writeKeyOf } from "../../forge/create-once.js";
import { markerFor, markerOf, withMarker } from "../../forge/marker.js";
import { addressOf } from "../../forge/names.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { type CodeComment, listCodeComments, listReviews } from "./review-records.js";

/** The id of the first comment at the same place. `all` is oldest first. */
export function threadOf(comment: CodeComment, all: CodeComment[]): string {
  const first = all.find(
    ({ path, position, original_position: oldLine }) =>
      path === comment.path && position === comment.position && oldLine === comment.original_position,
  );
  return String((first ?? comment).id);
}

/** The reply is a review with one comment at the thread's place. If the first comment was deleted, nothing is posted. */
export function replyInThread(
  context: GiteaContext,
  pull: Issue,
  id: string,
  { thread, body }: { thread: string; body: string },
): Promise<void> {
  const { api } = context;
  const { repo, number } = addressOf(pull);
  const marker = markerFor(id);
  let comments: CodeComment[] = [];
  let own: CodeComment | undefined;

  async function exists(): Promise<boolean> {
    const bot = await context.bot();
    comments = await listCodeComments(
      context,
      { repo, number },
      await listReviews(context, { repo, number }),
    );
    own = comments.find((one) => one.user?.id === bot.id && markerOf(one.body) === marker);
    return own !== undefined && own.review.state !== "PENDING";
  }

  async function create(): Promise<void> {
    // Gitea stores the comment and then submits its review, so a request that was cut off can leave it pending.
    const pending = own?.review.id;
    if (pending !== undefined)
      await api.call(z.unknown(), ({ repos }) =>
        repos.repoDeletePullReview(...ownerAndRepo(repo), number, pending),
      );
    const first = comments.find((one) => String(one.id) === thread);
    if (!first) return;
    const place = { path: first.path, new_position: first.position, old_position: first.original_position };
    const review = { event: "COMMENT", comments: [{ ...place, body: withMarker(body, marker) }] };
    await api.call(z.unknown(), ({ repos }) =>
      repos.repoCreatePullReview(...ownerAndRepo(repo), number, review),
    );
  }

  return createOnce(context, writeKeyOf(pull, id), { exists, create });
}
