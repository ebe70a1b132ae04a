import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import { markerOf } from "../../forge/marker.js";
import { addressOf, sameName } from "../../forge/names.js";
import { MOST_REFERENCED_COMMENTS, whyWithheld } from "../../forge/trust.js";
import type { Audience, ReferencedIssue } from "../../tracker.js";
import type { GitHubContext } from "../context.js";
import { repoAt } from "../names.js";
import { listedIssueSchema } from "../sweep/feeds.js";
import { textOf } from "../webhooks/reduce.js";
import { commentSchema } from "./comments.js";
import { checkEachOnce } from "./read.js";

const REFERENCE =
  /https?:\/\/(?<host>[^\s/]+)\/(?<path>[\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(?<page>\d{1,9})\b|(?<![\w./&#-])(?<repo>[\w.-]+\/[\w.-]+)?#(?<number>[1-9]\d{0,8})(?![\w-])/g;

/** A bare `#12` means something only on an issue of GitHub's own. */
export function findReferences(apiUrl: string, text: string, issue: Issue): string[] {
  const site = new URL(apiUrl).host.replace(/^api\./, "");
  const home = issue.tracker === "github" ? addressOf(issue).repo : undefined;
  return Array.from(text.matchAll(REFERENCE)).flatMap(({ groups = {} }) => {
    const { host, path, page, repo = home, number } = groups;
    if (host !== undefined) return sameName(host, site) ? [`${path}#${page}`] : [];
    return repo ? [`${repo}#${number}`] : [];
  });
}

export async function isPrivate({ api }: GitHubContext, repo: string): Promise<boolean> {
  const request = { route: "GET /repos/{owner}/{repo}", reply: z.object({ private: z.boolean() }) };
  return (await api.call(repo, request)).private;
}

export async function readReferenced(
  context: GitHubContext,
  identifier: string,
  { issue }: Audience,
): Promise<ReferencedIssue> {
  const { repo, number } = addressOf({ ...issue, identifier });
  const referenced = { tracker: "github", repo, isPrivate: () => isPrivate(context, repo) };
  const withheld = await whyWithheld(referenced, issue, context.repoNames);
  if (withheld) return { withheld };

  const route = "GET /repos/{owner}/{repo}/issues/{number}";
  const reply = listedIssueSchema.extend({ comments: z.number() });
  const fetched = await context.api.call(repo, { route, params: { number }, reply });
  // GitHub redirects a request for a transferred issue to its new repo.
  if (!sameName(repo, repoAt(fetched.repository_url)))
    return { withheld: "it has moved to another repository" };

  const isWriter = checkEachOnce(context, repo);
  const request = { route: `${route}/comments`, params: { number }, reply: commentSchema };
  const listed = fetched.comments === 0 ? [] : (await context.api.page(repo, request, 1)).data;
  const comments: { author: string; body: string }[] = [];
  for (const { user, body } of listed
    .filter((one) => markerOf(one.body) === null)
    .slice(0, MOST_REFERENCED_COMMENTS))
    if (user && (await isWriter(user))) comments.push({ author: user.login, body });
  // With a personal token, an issue that the bot filed has a writer as its author but an agent's text.
  const isTrusted =
    fetched.user !== null && markerOf(fetched.body ?? "") === null && (await isWriter(fetched.user));
  return { text: isTrusted ? textOf(fetched) : null, author: fetched.user?.login, comments };
}
