import type { Issue } from "../../../dispatch/model/issue.js";
import { markerOf } from "../../forge/marker.js";
import { addressOf, sameName } from "../../forge/names.js";
import { MOST_REFERENCED_COMMENTS, whyWithheld } from "../../forge/trust.js";
import type { Audience, ReferencedIssue } from "../../tracker.js";
import { authorshipIn } from "../authorisation.js";
import type { GiteaContext } from "../context.js";
import { sitesOf } from "./attachments.js";
import { onlyWritersEdit, readComments } from "./read.js";
import { fetchIssue, fetchRepo } from "./requests.js";
import { issueOf, textOf } from "./shapes.js";

const REFERENCE =
  /(?<site>https?:\/\/[^\s/]+(?:\/[\w.-]+){0,4}?)\/(?<path>[\w.-]+\/[\w.-]+)\/(?:issues|pulls)\/(?<page>\d{1,9})\b|(?<![\w./&#!-])(?<repo>[\w.-]+\/[\w.-]+)?[#!](?<number>[1-9]\d{0,8})(?![\w-])/g;

/** On another tracker's issue, a short reference counts only if it names a repo that is configured on this server. */
export function findReferences(url: string, repoNames: string[], text: string, issue: Issue): string[] {
  const sites = sitesOf(url, issue);
  const home = issue.tracker === "gitea" ? addressOf(issue).repo : undefined;
  return Array.from(text.matchAll(REFERENCE)).flatMap(({ groups = {} }) => {
    const { site, path, page, repo = home, number } = groups;
    if (site !== undefined) return sites.some((one) => sameName(one, site)) ? [`${path}#${page}`] : [];
    return repo && (home || repoNames.some((name) => sameName(name, repo))) ? [`${repo}#${number}`] : [];
  });
}

export async function readReferenced(
  context: GiteaContext,
  identifier: string,
  { issue }: Audience,
): Promise<ReferencedIssue> {
  const { repo, number } = addressOf({ ...issue, identifier });
  // A public repo is hidden along with an owner that is not public.
  async function isPrivate(): Promise<boolean> {
    const found = await fetchRepo(context, repo);
    return found.private || found.owner.visibility !== "public";
  }
  const withheld = await whyWithheld({ tracker: "gitea", repo, isPrivate }, issue, context.repoNames);
  if (withheld) return { withheld };

  const fetched = await fetchIssue(context, repo, number);
  const authorship = authorshipIn(context, repo);
  const comments = (fetched.comments === 0 ? [] : await readComments(context, issueOf(fetched), authorship))
    .filter(({ source }) => source === "team")
    .slice(0, MOST_REFERENCED_COMMENTS)
    .map(({ author, body }) => ({ author, body }));
  // An issue that the bot filed has a writer as its author but an agent's text.
  const isTrusted = markerOf(fetched.body) === null && (await onlyWritersEdit(authorship, fetched.user));
  return {
    text: isTrusted ? textOf(context.config.url, fetched) : null,
    author: fetched.user?.login,
    comments,
  };
}
