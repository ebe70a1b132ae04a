import { nulSeparated } from "../git.js";
import type { Heads } from "../mirror/mirror.js";
import type { Repository } from "../repository.js";
import { commitAsAuthor, isOwnCommitter } from "./authored.js";

export interface Merged {
  commit: string;
  /** Paths that could not be merged. Where git can write markers, `commit` holds them. */
  conflicts: string[];
}

/** The round's single commit: this tree on top of the published head, with the base merged in. */
export async function commitOnHeads(
  repo: Repository,
  tree: string,
  heads: Heads,
  message: string,
): Promise<string> {
  const parents = await parentsFor(repo, heads);
  const [only] = parents;
  if (only && parents.length === 1) {
    const { stdout } = await repo.gitOnce(["rev-parse", "--verify", `${only}^{tree}`]);
    if (stdout.trim() === tree) return only;
  }
  return commitAsAuthor(repo, heads, { tree, parents, message });
}

/** Merges the branch and its base into the work. Returns the same commit if it is up to date. */
export async function catchUp(
  repo: Repository,
  work: string,
  heads: Heads,
  message: string,
): Promise<Merged> {
  let merged = work;
  const conflicts = new Set<string>();
  for (const head of [heads.published, heads.base]) {
    if (head === null || (await repo.contains(merged, head))) continue;
    const { tree, paths } = await mergeTrees(repo, merged, head);
    for (const path of paths) conflicts.add(path);
    merged = await repo.commit(tree, [merged, head], message);
  }
  if (merged === work) return { commit: work, conflicts: [] };
  const tree = await repo.line(["rev-parse", `${merged}^{tree}`]);
  return { commit: await commitOnHeads(repo, tree, heads, message), conflicts: [...conflicts] };
}

/**
 * `catchUp` for a checkpoint. If a force-push dropped its parents, a merge would restore them, so only the
 * checkpoint's own change is applied.
 */
export async function catchUpCheckpoint(
  repo: Repository,
  work: string,
  heads: Heads,
  message: string,
): Promise<Merged> {
  const merged = await moveOntoHeads(repo, work, heads, message);
  const { rebuilt, published } = heads;
  // Conflicts from rebuilding the branch remain until a worker has committed on top of it.
  if (!rebuilt || !published || (work !== published && (await repo.contains(work, published)))) return merged;
  return { ...merged, conflicts: [...new Set([...rebuilt.conflicts, ...merged.conflicts])] };
}

async function moveOntoHeads(repo: Repository, work: string, heads: Heads, message: string): Promise<Merged> {
  const tips = [heads.published ?? heads.base, heads.base];
  if (tips.every((tip) => tip === work)) return { commit: work, conflicts: [] };
  const starts = await startingCommitsOf(repo, work);
  if (tips.every((tip) => starts.includes(tip)) && starts.every((commit) => tips.includes(commit)))
    return { commit: work, conflicts: [] };
  if (await allReachable(repo, starts, tips)) return catchUp(repo, work, heads, message);

  const [from, onto] = [await jointTree(repo, starts), await jointTree(repo, tips)];
  const { tree, paths } = await applyChange(repo, `${work}^{tree}`, from, onto, await repo.dateOf(work));
  return { commit: await commitOnHeads(repo, tree, heads, message), conflicts: paths };
}

/** Applies the difference between the trees `from` and `work` to the tree `onto`. */
export async function applyChange(
  repo: Repository,
  work: string,
  from: string,
  onto: string,
  date: string,
): Promise<{ tree: string; paths: string[] }> {
  // Conflict markers name these commits, so they have a fixed date.
  const root = await repo.commit(from, [], "Before\n", date);
  return mergeTrees(
    repo,
    await repo.commit(work, [root], "The work\n", date),
    await repo.commit(onto, [root], "The base\n", date),
  );
}

/** Whether all the commits that a checkpoint was built on are in the history of `tips`. */
export async function isBuiltOn(repo: Repository, work: string, tips: string[]): Promise<boolean> {
  return allReachable(repo, await startingCommitsOf(repo, work), tips);
}

/** A checkpoint's parents. An empty checkpoint is someone else's commit, so that commit itself is returned. */
async function startingCommitsOf(repo: Repository, work: string): Promise<string[]> {
  const [committer, parents = ""] = (await repo.line(["log", "-1", "--format=%cn%n%P", work])).split("\n");
  return isOwnCommitter(committer) && parents !== "" ? parents.split(" ") : [work];
}

async function allReachable(repo: Repository, commits: string[], tips: string[]): Promise<boolean> {
  return (await repo.line(["rev-list", "-1", ...commits, "--not", ...tips])) === "";
}

/** The tree of one commit, or of the merge of two. */
export async function jointTree(repo: Repository, [first = "", second = first]: string[]): Promise<string> {
  return first === second ? `${first}^{tree}` : (await mergeTrees(repo, first, second)).tree;
}

export async function mergeTrees(
  repo: Repository,
  ours: string,
  theirs: string,
): Promise<{ tree: string; paths: string[] }> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const [tree, ...paths] = nulSeparated((await repo.git(args, { expect: [1] })).stdout);
  if (!tree) throw new Error(`git could not merge ${theirs} into ${ours}.`);
  return { tree, paths: paths.filter(Boolean) };
}

async function parentsFor(repo: Repository, { base, published }: Heads): Promise<string[]> {
  if (published === null || (await repo.contains(base, published))) return [base];
  return (await repo.contains(published, base)) ? [published] : [published, base];
}
