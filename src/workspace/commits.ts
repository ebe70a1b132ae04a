import { nulSeparated } from "./git.js";
import type { Heads } from "./mirror.js";
import type { Repository } from "./repository.js";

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
  if (only && parents.length === 1 && (await repo.resolve(`${only}^{tree}`)) === tree) return only;
  return repo.commit(tree, parents, message);
}

/** Brings work up to date with the branch and its base. Work that already is comes back as it was. */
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
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", merged, head];
    const [tree, ...paths] = nulSeparated((await repo.git(args, { expect: [1] })).stdout);
    if (!tree) throw new Error(`git could not merge ${head} into ${merged}.`);
    for (const path of paths.filter(Boolean)) conflicts.add(path);
    merged = await repo.commit(tree, [merged, head], message);
  }
  if (merged === work) return { commit: work, conflicts: [] };
  const tree = await repo.line(["rev-parse", `${merged}^{tree}`]);
  return { commit: await commitOnHeads(repo, tree, heads, message), conflicts: [...conflicts] };
}

async function parentsFor(repo: Repository, { base, published }: Heads): Promise<string[]> {
  if (published === null || (await repo.contains(base, published))) return [base];
  return (await repo.contains(published, base)) ? [published] : [published, base];
}
