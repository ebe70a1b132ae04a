import type { Activity } from "./activity.js";
import { askGit, commitOf } from "./git.js";
import { GitHubIssue } from "./issue-actions.js";
import { type PullRequest, timestamp, type User, type World } from "./world.js";

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+\/[\w.-]+)?#(\d+)/gi;

/** Brings an open pull request up to date with its branches. Returns the merged tree, unless they conflict. */
export async function tryMerge(pull: PullRequest): Promise<string | undefined> {
  const { repo, head, base } = pull;
  for (const end of [head, base]) end.sha = (await commitOf(repo.path, `refs/heads/${end.ref}`)) ?? end.sha;
  return askGit(repo.path, "merge-tree", "--write-tree", base.sha, head.sha);
}

export function closePull(activity: Activity, pull: PullRequest, by: User): Promise<void> {
  pull.state = "closed";
  pull.closedAt = timestamp();
  return activity.announcePull("closed", pull, by);
}

/** Makes a merge commit on the base branch, and closes the issues that the description says it closes. */
export async function mergePull(
  world: World,
  activity: Activity,
  pull: PullRequest,
  by: User,
): Promise<void> {
  const { repo, head, base, number } = pull;
  const tree = await tryMerge(pull);
  if (tree === undefined) throw new Error(`Pull request ${number} has conflicts.`);
  const identity = ["-c", `user.name=${by.login}`, "-c", `user.email=${by.login}@example.com`];
  const details = ["-p", base.sha, "-p", head.sha, "-m", `Merge pull request #${number}`];
  const commit = await askGit(repo.path, ...identity, "commit-tree", tree, ...details);
  const moved = commit && (await askGit(repo.path, "update-ref", `refs/heads/${base.ref}`, commit, base.sha));
  if (!commit || moved === undefined)
    throw new Error(`${base.ref} moved while pull request ${number} was being merged.`);
  Object.assign(pull, { merged: true, state: "closed", closedAt: timestamp() });
  await activity.announcePush(repo, { branch: base.ref, before: base.sha, after: commit }, by);
  await closePull(activity, pull, by);

  if (base.ref !== repo.defaultBranch) return;
  for (const [, repoName = repo.fullName, issueNumber] of (pull.body ?? "").matchAll(CLOSING)) {
    const issue = world.findRepo(repoName)?.issues.get(Number(issueNumber));
    if (issue) await new GitHubIssue(world, activity, issue).close(by.login);
  }
}
