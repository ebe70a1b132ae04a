// Gitea's `mergeable` is false for a conflict, for a draft, and while it checks after a push to either branch. No
// field says which, so a conflict is believed only when `mergeable` stays false for longer than a check takes.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { PullRequestFacts } from "../../code-host.js";
import { personOf } from "../../forge/names.js";
import type { GiteaContext } from "../context.js";
import { ownerAndRepo, userSchema } from "../names.js";
import { splitTitle } from "./ensure.js";

/** The waits between readings, which add up to 15 seconds. */
const RECHECKS_MS = [1000, 2000, 4000, 8000];
const CONFLICT_TTL_MS = 24 * 3_600_000;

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
  const { shared, signal } = context;
  const read = (): Promise<Pull> => fetchPull(context, repo, number);
  const keyOf = ({ head, base }: Pull): string =>
    `gitea:conflict:${repo.toLowerCase()}:${head.sha}:${base.sha}`;

  let pull = await read();
  if (!mayConflict(pull)) return factsOf(pull, false);
  const key = keyOf(pull);
  if ((await shared.get(key)) !== null) return factsOf(pull, true);
  for (const waitMs of RECHECKS_MS) {
    await sleep(waitMs, undefined, { signal });
    pull = await read();
    // After another push the check starts again, and that push leads to another reading.
    if (!mayConflict(pull) || keyOf(pull) !== key) return factsOf(pull, false);
  }
  await shared.set(key, "true", CONFLICT_TTL_MS);
  return factsOf(pull, true);
}

/** A branch that holds the tip of its base cannot conflict with it. */
function mayConflict({ state, mergeable, draft, title, merge_base: mergeBase, base }: Pull): boolean {
  const isDraft = draft || splitTitle(title).prefix !== "";
  return state === "open" && !mergeable && !isDraft && base.sha !== "" && mergeBase !== base.sha;
}

export function factsOf(pull: Pull, conflicted: boolean): PullRequestFacts {
  const { merged, state, head, base, body } = pull;
  const { prefix, title } = splitTitle(pull.title);
  return {
    state: merged ? "merged" : state,
    head: head.sha,
    base: base.ref,
    conflicted,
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
