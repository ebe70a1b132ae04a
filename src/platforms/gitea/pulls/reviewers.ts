import { ContentType } from "gitea-js";
import { z } from "zod";
import { isSince } from "../../../dispatch/model/conversation.js";
import type { ReviewerRefusal, WantedReviewer } from "../../code-host.js";
import { createOnce } from "../../forge/create-once.js";
import { sameName } from "../../forge/names.js";
import { askEachReviewer } from "../../forge/reviewers.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo } from "../names.js";
import { listReviews, type PullAddress, readTimeline, submittedAt } from "./review-records.js";

export async function requestReviews(
  context: GiteaContext,
  pull: PullAddress,
  id: string,
  reviewers: WantedReviewer[],
): Promise<ReviewerRefusal[]> {
  const { repo, number } = pull;
  return askEachReviewer(repo, reviewers, (await context.bot()).login, (reviewer, body) =>
    createOnce(context, `gitea:review-request:${repo}#${number}:${id}:${reviewer.name}`.toLowerCase(), {
      exists: async () => !reviewer.isNew && needsNoRequest(context, pull, reviewer),
      create: () =>
        context.api.call(z.unknown(), ({ repos }) =>
          // The generated client sends no content type for this route.
          repos.repoCreatePullReviewRequests(...ownerAndRepo(repo), number, body, { type: ContentType.Json }),
        ),
    }),
  );
}

async function needsNoRequest(
  context: GiteaContext,
  pull: PullAddress,
  { name, askedAt }: WantedReviewer,
): Promise<boolean> {
  const team = name.split("/")[1];
  const timeline = await readTimeline(context, pull);
  const last = timeline.findLast(
    (event) =>
      event.type === "review_request" &&
      (team
        ? sameName(team, event.assignee_team?.name ?? null)
        : sameName(name, event.assignee?.login ?? null)),
  );
  if (askedAt === undefined) return last !== undefined;
  if (last?.removed_assignee && isSince(last.created_at, askedAt)) return true;

  const own = (await listReviews(context, pull)).filter(({ user }) => sameName(name, user?.login ?? null));
  const hasApproved = own.some(
    (one) => one.state === "APPROVED" && isSince(submittedAt(one, timeline), askedAt),
  );
  // A pull request's `requested_reviewers` also lists everyone who has reviewed it.
  return hasApproved || own.at(-1)?.state === "REQUEST_REVIEW";
}
