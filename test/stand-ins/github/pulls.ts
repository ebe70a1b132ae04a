import { mkdtemp, rm } from "node:fs/promises";
import { plainGit } from "../git-remote.js";
import type { Activity } from "./activity.js";
import { askGit, commitOf, setHead } from "./git.js";
import { GitHubIssue } from "./issue-actions.js";
import { Refusal } from "./replies.js";
import {
  type Issue,
  nextNumber,
  type PullRequest,
  type Repo,
  timestamp,
  type User,
  type World,
} from "./world.js";

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+\/[\w.-]+)?#(\d+)/gi;

export interface MergeOptions {
  by: User;
  method?: string;
  message?: string;
}

export function addPull(
  world: World,
  repo: Repo,
  fields: Pick<PullRequest, "title" | "body" | "draft" | "head" | "base" | "author" | "fork">,
): PullRequest {
  const pull: PullRequest = {
    ...fields,
    id: world.nextId(),
    number: nextNumber(repo),
    repo,
    state: "open",
    merged: false,
    createdAt: timestamp(),
    updatedAt: timestamp(),
    closedAt: null,
    conversation: { ...world.newIssue(repo, { ...fields, assignees: [], labels: [] }), isPull: true },
    reviews: [],
    awaited: [],
    reviewEvents: [],
  };
  repo.pullRequests.push(pull);
  setHead(pull, pull.head.sha);
  return pull;
}

/** Brings an open pull request up to date with its branches. Returns the merged tree, unless they conflict. */
export async function tryMerge(pull: PullRequest): Promise<string | undefined> {
  const { repo, head, base } = pull;
  const tip = pull.fork ? undefined : await commitOf(repo.path, `refs/heads/${head.ref}`);
  if (tip && tip !== head.sha) setHead(pull, tip);
  base.sha = (await commitOf(repo.path, `refs/heads/${base.ref}`)) ?? base.sha;
  return askGit(repo.path, "merge-tree", "--write-tree", base.sha, head.sha);
}

export function closePull(activity: Activity, pull: PullRequest, by: User): Promise<void> {
  pull.state = "closed";
  pull.closedAt = timestamp();
  return activity.announcePull("closed", pull, by);
}

/** Closing keywords count only in a pull request into the default branch. */
export function issuesClosedBy(world: World, { repo, base, body }: PullRequest): Issue[] {
  if (base.ref !== repo.defaultBranch) return [];
  return [...(body ?? "").matchAll(CLOSING)].flatMap(
    ([, name = repo.fullName, number]) => world.findRepo(name)?.issues.get(Number(number)) ?? [],
  );
}

/** The commit that merging `head` into `base` gives, or nothing if they conflict. Moves no branch. */
export async function buildMerge(
  { repo, number }: PullRequest,
  { head, base }: Record<"head" | "base", string>,
  { by, method = "merge", message = `Merge pull request #${number}` }: MergeOptions,
): Promise<string | undefined> {
  const identity = ["-c", `user.name=${by.login}`, "-c", `user.email=${by.login}@example.com`];
  if (method === "rebase") {
    const clone = await mkdtemp(`${repo.path}-clone-`);
    try {
      await plainGit(clone, "clone", "--quiet", "--shared", "--no-checkout", repo.path, ".");
      await plainGit(clone, "checkout", "--quiet", "--detach", head);
      const rebase = plainGit(clone, ...identity, "rebase", "--quiet", "--force-rebase", base);
      if (
        !(await rebase.then(
          () => true,
          () => false,
        ))
      )
        return undefined;
      await plainGit(clone, "push", "--quiet", "--force", "origin", `HEAD:refs/pull/${number}/rebase`);
      return await plainGit(clone, "rev-parse", "HEAD");
    } finally {
      await rm(clone, { recursive: true });
    }
  }
  const tree = await askGit(repo.path, "merge-tree", "--write-tree", base, head);
  const parents = ["-p", base, ...(method === "merge" ? ["-p", head] : [])];
  return tree && askGit(repo.path, ...identity, "commit-tree", tree, ...parents, "-m", message);
}

/** Moves the base to `commit`, unless it has left `base`. `announced` resolves once the webhooks were answered. */
export async function land(
  world: World,
  activity: Activity,
  pull: PullRequest,
  merge: Record<"head" | "base" | "commit", string>,
  { by, method = "merge" }: MergeOptions,
): Promise<{ announced: Promise<void> } | undefined> {
  const { repo, number } = pull;
  const { base, commit } = merge;
  const branch = pull.base.ref;
  if ((await askGit(repo.path, "update-ref", `refs/heads/${branch}`, commit, base)) === undefined)
    return undefined;
  Object.assign(pull, { merged: true, mergeCommit: commit, state: "closed", closedAt: timestamp() });
  world.merges.push({ ...merge, repo: repo.fullName, number, method, by: by.login });
  async function announce(): Promise<void> {
    await activity.announcePush(repo, { branch, before: base, after: commit }, by);
    await closePull(activity, pull, by);
    for (const issue of issuesClosedBy(world, pull))
      await new GitHubIssue(world, activity, issue).close(by.login);
  }
  return { announced: announce() };
}

/** Merges whatever the rules say. By default it takes the commits that `tryMerge` last saw. */
export async function mergePull(
  world: World,
  activity: Activity,
  pull: PullRequest,
  options: MergeOptions,
  ends = { head: pull.head.sha, base: pull.base.sha },
): Promise<{ announced: Promise<void> }> {
  const commit = await buildMerge(pull, ends, options);
  if (!commit) throw new Refusal(405, "Pull Request is not mergeable");
  const landed = await land(world, activity, pull, { ...ends, commit }, options);
  if (!landed) throw new Refusal(405, "Base branch was modified. Review and try the merge again.");
  return landed;
}
