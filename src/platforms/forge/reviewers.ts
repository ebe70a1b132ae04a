import type { ReviewerRefusal, WantedReviewer } from "../code-host.js";
import { sameName, splitRepo } from "./names.js";
import { RejectedError } from "./rejections.js";

/** One request for each reviewer, because a host refuses a whole list for one name that cannot be asked. */
export async function askEachReviewer(
  repo: string,
  reviewers: WantedReviewer[],
  botLogin: string,
  ask: (
    reviewer: WantedReviewer,
    body: { reviewers: string[] } | { team_reviewers: string[] },
  ) => Promise<void>,
): Promise<ReviewerRefusal[]> {
  const refusals: ReviewerRefusal[] = [];
  for (const reviewer of reviewers.filter(({ name }) => !sameName(name, botLogin))) {
    const { name } = reviewer;
    const [org = "", team] = name.split("/");
    if (team && !sameName(org, splitRepo(repo).owner)) {
      refusals.push({ reviewer: name, reason: `Only a team of the owner of ${repo} can review it.` });
      continue;
    }
    try {
      await ask(reviewer, team ? { team_reviewers: [team] } : { reviewers: [name] });
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      refusals.push({ reviewer: name, reason: error.message });
    }
  }
  return refusals;
}
