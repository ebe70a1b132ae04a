import { nulSeparated } from "./git.js";
import { applyChange, mergeTrees } from "./objects/commits.js";
import type { Repository } from "./repository.js";

export interface MergedChange {
  /** The tip of the base just after the merge. */
  commit: string;
  /** The tip just before it. By default, the first parent of `commit`. */
  from?: string;
  pull?: number;
}

/** The scratch commits have a fixed date, so that looking again adds no objects. */
const DATE = "2000-01-01T00:00:00Z";

/**
 * Maps each change that stands reverted at `tip` to the commit that reverted it. A change that is not in the history
 * of `tip` is left out.
 */
export async function findReverts(
  repo: Repository,
  changes: MergedChange[],
  tip: string,
): Promise<Map<string, string>> {
  const reverts = new Map<string, string>();
  for (const change of changes) {
    const revert = await findRevert(repo, change, tip);
    if (revert) reverts.set(change.commit, revert);
  }
  return reverts;
}

/** Files decide where they can. Messages decide only where later edits leave the change neither whole nor gone. */
async function findRevert(repo: Repository, change: MergedChange, tip: string): Promise<string | null> {
  const { commit, pull } = change;
  if (commit === tip) return null;
  const from = await repo.resolve(`${change.from ?? `${commit}^`}^{commit}`);
  if (!from || !(await repo.resolve(`${commit}^{commit}`))) return null;
  const later = await laterCommitsOnSameFiles(repo, from, commit, tip);
  if (later.length === 0) return null;

  const undo = await repo.commit(`${from}^{tree}`, [commit], "Undo\n", DATE);
  const own = await listCommits(repo, [`${from}..${commit}`]);
  let revert: string | null = null;
  for (const { id, tree } of later) {
    const changesNothing = (merged: { tree: string; paths: string[] }): boolean =>
      merged.tree === tree && merged.paths.length === 0;
    const isWhole = async (): Promise<boolean> =>
      changesNothing(await applyChange(repo, `${commit}^{tree}`, `${from}^{tree}`, tree, DATE));
    if (changesNothing(await mergeTrees(repo, id, undo))) revert ??= id;
    else if (revert === null) {
      if ((await saysItReverts(repo, id, own, pull)) && !(await isWhole())) revert = id;
    } else {
      const reverting = await listCommits(repo, [`${revert}^..${revert}`]);
      if ((await saysItReverts(repo, id, reverting)) || (await isWhole())) revert = null;
    }
  }
  return revert;
}

/** The commits on the base's own line after `commit` that touch one of its files, under any name. Oldest first. */
async function laterCommitsOnSameFiles(
  repo: Repository,
  from: string,
  commit: string,
  tip: string,
): Promise<{ id: string; tree: string }[]> {
  const range = `${commit}..${tip}`;
  const descendants = new Set(await listCommits(repo, ["--ancestry-path", range]));
  if (descendants.size === 0) return [];
  const changed = await repo.git(["diff-tree", "-r", "-z", "--name-only", from, commit]);
  const paths = new Set(nulSeparated(changed.stdout));
  const options = ["--first-parent", "--reverse", "--find-renames", "--name-status", "-z"];
  const { stdout } = await repo.git(["log", ...options, "--format=%x00%x00%H %T", range]);
  return Array.from(stdout.matchAll(/\0\0(\w+) (\w+)\0\n((?:[^\0]+\0)*)/g)).flatMap(
    ([, id = "", tree = "", files = ""]) => {
      const entries = Array.from(files.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|[A-Z]\0([^\0]+)\0/g));
      const touched = entries.filter(([, old, , path]) => paths.has(old ?? path ?? ""));
      for (const [, , renamed] of touched) if (renamed) paths.add(renamed);
      return touched.length > 0 && descendants.has(id) ? [{ id, tree }] : [];
    },
  );
}

/** Looks for the line that git or a host's Revert button writes, in `id` and in the commits that it merged. */
async function saysItReverts(
  repo: Repository,
  id: string,
  commits: string[],
  pull?: number,
): Promise<boolean> {
  const messages = await repo.line(["log", "--format=%B", `${id}^..${id}`]);
  const lines = messages.matchAll(/^(?:This reverts commit ([0-9a-f]{7,})\b|Reverts [\w./-]*#(\d+)\s*$)/gm);
  return Array.from(lines).some(([, prefix, number]) =>
    prefix ? commits.some((commit) => commit.startsWith(prefix)) : Number(number) === pull,
  );
}

async function listCommits(repo: Repository, args: string[]): Promise<string[]> {
  return (await repo.line(["rev-list", ...args])).split("\n").filter(Boolean);
}
