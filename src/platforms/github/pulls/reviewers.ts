import { z } from "zod";
import { isSince } from "../../../dispatch/model/conversation.js";
import type { ReviewerRefusal, WantedReviewer } from "../../code-host.js";
import { sameName } from "../../forge/names.js";
import { askEachReviewer } from "../../forge/reviewers.js";
import { createOnce } from "../api/create-once.js";
import type { GitHubContext } from "../context.js";
import { timeSchema } from "../webhooks/reduce.js";
import { listReviews } from "./reviews.js";

const REQUESTS = "/repos/{owner}/{repo}/pulls/{number}/requested_reviewers";

const accountSchema = z.object({ login: z.string() });
const eventSchema = z.object({
  event: z.string(),
  created_at: timeSchema,
  requested_reviewer: accountSchema.nullish(),
  requested_team: z.object({ slug: z.string() }).nullish(),
});

export async function requestReviews(
  context: GitHubContext,
  pull: { repo: string; number: number },
  id: string,
  reviewers: WantedReviewer[],
): Promise<ReviewerRefusal[]> {
  const { repo, number } = pull;
  return askEachReviewer(repo, reviewers, (await context.identity()).login, (reviewer, body) => {
    const params = { number, ...body };
    return createOnce(
      context,
      `github:review-request:${repo}#${number}:${id}:${reviewer.name}`.toLowerCase(),
      {
        exists: async () => !reviewer.isNew && needsNoRequest(context, pull, reviewer),
        create: () => context.api.call(repo, { route: `POST ${REQUESTS}`, params, reply: z.unknown() }),
      },
    );
  });
}

async function needsNoRequest(
  context: GitHubContext,
  { repo, number }: { repo: string; number: number },
  { name, askedAt }: WantedReviewer,
): Promise<boolean> {
  const { api } = context;
  const params = { number };
  const team = name.split("/")[1];
  const route = "GET /repos/{owner}/{repo}/issues/{number}/events";
  const last = (await api.list(repo, { route, params, reply: eventSchema })).findLast((event) =>
    team
      ? sameName(team, event.requested_team?.slug ?? null)
      : sameName(name, event.requested_reviewer?.login ?? null),
  );
  if (askedAt === undefined) return last !== undefined;
  if (last?.event === "review_request_removed" && isSince(Date.parse(last.created_at), askedAt)) return true;

  const hasApproved = (await listReviews(context, repo, number)).some(
    ({ user, state, submitted_at: time }) =>
      state === "APPROVED" && sameName(name, user?.login ?? null) && isSince(Date.parse(time ?? ""), askedAt),
  );
  if (hasApproved) return true;
  const reply = z.object({ users: z.array(accountSchema) });
  const { users } = await api.call(repo, { route: `GET ${REQUESTS}`, params, reply });
  return users.some(({ login }) => sameName(name, login));
}
