import { z } from "zod";
import type { Issue } from "../../../dispatch/model/issue.js";
import type { PullRequestFacts } from "../../code-host.js";
import { personOf, splitRepo } from "../../forge/names.js";
import { listWithEtag, readWithEtag } from "../api/conditional-reads.js";
import type { GitHubContext } from "../context.js";
import { userSchema } from "../names.js";

/** GitHub shows a deleted account under this name. */
const GHOST = { id: 0, login: "ghost" };

const idSchema = z.object({ id: z.number() });
const listedSchema = z.object({ number: z.number(), head: z.object({ sha: z.string() }) });
const pullSchema = z.object({
  state: z.enum(["open", "closed"]),
  title: z.string(),
  body: z.string().nullable(),
  html_url: z.string(),
  user: userSchema.nullable(),
  draft: z.boolean().default(false),
  merged: z.boolean(),
  mergeable: z.boolean().nullable(),
  /** Before the merge, this is a trial merge's commit. */
  merge_commit_sha: z.string().nullish(),
  head: z.object({ sha: z.string(), ref: z.string(), repo: idSchema.nullable() }),
  base: z.object({ ref: z.string(), repo: idSchema }),
});

const CLOSED_ISSUES = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { nameWithOwner pullRequest(number: $number) {
    closingIssuesReferences(first: 20) { nodes { fullDatabaseId number title url repository { nameWithOwner } } }
  } }
}`;
const namedSchema = z.object({ nameWithOwner: z.string() });
const closedIssueSchema = z.object({
  fullDatabaseId: z.string(),
  number: z.number(),
  title: z.string(),
  url: z.string(),
  repository: namedSchema,
});
const closedIssuesSchema = z.object({
  repository: namedSchema.extend({
    pullRequest: z.object({
      closingIssuesReferences: z.object({ nodes: z.array(closedIssueSchema.nullable()) }),
    }),
  }),
});

export async function readPull(
  context: GitHubContext,
  repo: string,
  number: number,
): Promise<PullRequestFacts> {
  const route = "GET /repos/{owner}/{repo}/pulls/{number}";
  const pull = await readWithEtag(context, repo, { route, params: { number }, reply: pullSchema });
  return {
    state: pull.merged ? "merged" : pull.state,
    head: pull.head.sha,
    base: pull.base.ref,
    conflicted: pull.mergeable === false,
    text: { title: pull.title, body: pull.body ?? "" },
    mergeCommit: (pull.merged && pull.merge_commit_sha) || null,
    branch: pull.head.ref,
    headRef: `refs/pull/${number}/head`,
    url: pull.html_url,
    author: personOf(pull.user ?? GHOST),
    fromFork: pull.head.repo?.id !== pull.base.repo.id,
    draft: pull.draft,
  };
}

export async function listOpenPulls(
  context: GitHubContext,
  repo: string,
): Promise<{ number: number; head: string }[]> {
  const request = {
    route: "GET /repos/{owner}/{repo}/pulls",
    params: { state: "open" },
    reply: z.array(listedSchema),
  };
  const pulls = await listWithEtag(context, repo, request, (page) => page);
  return pulls.map(({ number, head }) => ({ number, head: head.sha }));
}

export async function issuesClosedBy({ api }: GitHubContext, repo: string, number: number): Promise<Issue[]> {
  const { repository } = await api.query(
    repo,
    CLOSED_ISSUES,
    { ...splitRepo(repo), number },
    closedIssuesSchema,
  );
  const name = repository.nameWithOwner;
  return repository.pullRequest.closingIssuesReferences.nodes.flatMap((issue) => {
    if (issue?.repository.nameWithOwner !== name) return [];
    const { fullDatabaseId: id, title, url } = issue;
    return [{ tracker: "github", id, identifier: `${name}#${issue.number}`, title, url }];
  });
}
