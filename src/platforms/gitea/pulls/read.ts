import { z } from "zod";
import type { PullRequestFacts } from "../../code-host.js";
import { personOf } from "../../forge/names.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo, userSchema } from "../names.js";
import { splitTitle } from "./ensure.js";

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  user: userSchema,
  merge_commit_sha: z.string().nullable(),
  state: z.enum(["open", "closed"]),
  title: z.string(),
  body: z.string(),
  merged: z.boolean(),
  mergeable: z.boolean(),
  draft: z.boolean().default(false),
  merge_base: z.string(),
  /** `label` keeps the branch's name after its deletion, unlike `ref`. */
  head: z.object({ sha: z.string(), label: z.string(), repo_id: z.number() }),
  base: z.object({ ref: z.string(), sha: z.string(), repo_id: z.number() }),
});

type Pull = z.infer<typeof pullSchema>;

export function fetchPull({ api }: GiteaContext, repo: string, number: number): Promise<Pull> {
  return api.call(pullSchema, ({ repos }) => repos.repoGetPullRequest(...ownerAndRepo(repo), number));
}

export async function listOpenPulls(
  { api }: GiteaContext,
  repo: string,
): Promise<{ number: number; head: string }[]> {
  const pulls = await api.list(pullSchema, ({ repos }, paging) =>
    repos.repoListPullRequests(...ownerAndRepo(repo), { state: "open", ...paging }),
  );
  return pulls.map(({ number, head }) => ({ number, head: head.sha }));
}

export async function readPull(
  context: GiteaContext,
  repo: string,
  number: number,
): Promise<PullRequestFacts> {
  return factsOf(await fetchPull(context, repo, number));
}

export function factsOf(pull: Pull): PullRequestFacts {
  const { merged, state, head, base, body } = pull;
  const { prefix, title } = splitTitle(pull.title);
  return {
    state: merged ? "merged" : state,
    head: head.sha,
    base: base.ref,
    text: { title, body },
    mergeCommit: (merged && pull.merge_commit_sha) || null,
    branch: head.label,
    headRef: `refs/pull/${pull.number}/head`,
    url: pull.html_url,
    author: personOf(pull.user),
    fromFork: head.repo_id !== base.repo_id,
    draft: pull.draft || prefix !== "",
  };
}
