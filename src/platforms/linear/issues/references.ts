import type { RepoConfig } from "../../../config/schema/settings.js";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { Audience, ReferencedIssue } from "../../tracker.js";
import { readReferencedIssue } from "../api/operations.js";
import { routeOf } from "../config.js";
import type { LinearContext } from "../context.js";
import { splitComments } from "./read.js";

const REFERENCE = /(?:(linear\.app\/[\w-]+\/issue\/)|(?<![\w/-]))([A-Z][A-Z\d]*-\d{1,9})(?![\w-])/g;
const NOT_FOR_ALL = { withheld: "not everyone who reads this work may see it" };

/** Outside a URL, only a known team's key counts, since `UTF-8` looks like an identifier too. */
export function findReferences(repos: Record<string, RepoConfig>, text: string, issue: Issue): string[] {
  const keys = Object.values(repos).flatMap((repo) => routeOf(repo).teams.map((team) => team.toUpperCase()));
  const isOurs = issue.tracker === "linear";
  if (isOurs) keys.push(teamOf(issue.identifier));
  return Array.from(text.matchAll(REFERENCE)).flatMap(([, url, identifier = ""]) => {
    if (url === undefined) return keys.includes(teamOf(identifier)) ? [identifier] : [];
    // The same identifier in another workspace is another issue.
    return !isOurs || issue.url.includes(url) ? [identifier] : [];
  });
}

/** A team's guests see no other team, and nothing on Linear is public. */
export async function readReferenced(
  { api, people, signal }: LinearContext,
  id: string,
  audience: Audience,
): Promise<ReferencedIssue> {
  const team = audience.issue.tracker === "linear" ? teamOf(audience.issue.identifier) : null;
  if (teamOf(id) !== team || !(await audience.isRepoPrivate())) return NOT_FOR_ALL;
  const { issue } = await api(readReferencedIssue, { id });
  // An issue that has moved to another team is still found under its old identifier.
  if (teamOf(issue.identifier) !== team) return NOT_FOR_ALL;

  const { title, description, creator, history, comments } = issue;
  const editors = history.nodes
    .filter(({ toTitle, updatedDescription }) => toTitle !== null || updatedDescription)
    .flatMap(({ actor, descriptionUpdatedBy }) => [actor, ...(descriptionUpdatedBy ?? [])]);
  const isTrusted = !history.pageInfo.hasNextPage && [creator, ...editors].every(people.mayDirect);
  return {
    text: isTrusted ? { title, description: description ?? "" } : null,
    comments: splitComments(issue, comments.nodes, people, (await people.bot(signal)).id).remarks,
  };
}

function teamOf(identifier: string): string {
  return identifier.slice(0, identifier.lastIndexOf("-"));
}
