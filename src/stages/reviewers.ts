import { z } from "zod";
import { valueFor } from "../config/platforms.js";
import type { Config } from "../config/schema/settings.js";
import { givenReviews } from "../dispatch/model/conversation.js";
import { assignmentOf, type Dispatch, isSamePullRequest, pullRequestOf } from "../dispatch/model/dispatch.js";
import { deliveryOf } from "../dispatch/rules/pull-request.js";
import type { CodeHost, WantedReviewer } from "../platforms/code-host.js";
import type { StageDeps } from "./deps.js";
import type { StageContext } from "./stage.js";

/** Asks the repo's reviewers on a pull request's first pass, and after that only those whom the round answers. */
export async function requestReviewers(
  deps: StageDeps,
  { dispatch, signal, log }: StageContext,
  { commit, url, isNew }: { commit: string; url: string; isNew: boolean },
): Promise<void> {
  const host = deps.platforms.hostOf(assignmentOf(dispatch).target.repo);
  const pull = pullRequestOf({ ...dispatch, delivery: deliveryOf(dispatch, { commit }, url) });
  if (!host || !pull) return;
  const { delivery, round } = dispatch;
  const { settings } = await deps.openRepo(assignmentOf(dispatch).target.repo, signal);
  const asker = accountOfAsker(dispatch, host, deps.config.people);
  const listed = settings.pullRequests.reviewers ?? (asker ? [asker] : []);

  const isFirstPass = !isSamePullRequest(delivery?.pullRequest, url) || delivery?.unpassed === true;
  const askedByReviewer =
    round.trigger === "command" && listed.some((name) => name.toLowerCase() === asker?.toLowerCase());
  const wanted: WantedReviewer[] = [
    ...(isFirstPass ? listed.map((name) => ({ name, isNew })) : []),
    ...(!isFirstPass && asker && askedByReviewer ? [{ name: asker, askedAt: round.at }] : []),
    ...givenReviews(dispatch).map(({ by, at }) => ({ name: by.name, askedAt: at })),
  ];
  const reviewers = [...new Map(wanted.map((one) => [one.name.toLowerCase(), one])).values()];
  if (reviewers.length === 0) return;
  const id = `${round.number}:${commit}`;
  for (const refusal of await host.requestReviews(pull.repo, pull.number, id, reviewers, signal))
    log.warn(refusal, "could not request a review");
}

/** The code host's name for whoever asked for the round. An operator has none. */
function accountOfAsker(
  { issue, round: { by } }: Dispatch,
  { platform }: CodeHost,
  people: Config["people"],
): string | undefined {
  if (issue.tracker === platform) return by.mention ? by.name : undefined;
  const [, accounts = {}] =
    Object.entries(people).find(([name]) => name.toLowerCase() === by.name.toLowerCase()) ?? [];
  return z
    .string()
    .optional()
    .parse(valueFor({ name: platform }, accounts));
}
