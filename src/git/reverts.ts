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
  const tipId = await repo.line(["rev-parse", "--verify", "--end-of-options", `${tip}^{commit}`]);
  for (const change of changes) {
    const revert = await findRevert(repo, change, tipId);
    if (revert) reverts.set(change.commit, revert);
  }
  return reverts;
}

/** Files decide where they can. Messages decide only where later edits leave the change neither whole nor gone. */
async function findRevert(repo: Repository, change: MergedChange, tip: string): Promise<string | null> {
  const commit = await repo.resolve(`${change.commit}^{commit}`);
  const from = commit && commit !== tip && (await repo.resolve(`${change.from ?? `${commit}^`}^{commit}`));
  if (!commit || !from) return null;
  const later = await laterCommitsOnSameFiles(repo, from, commit, tip);
  if (later.length === 0) return null;

  const undo = await repo.commit(`${from}^{tree}`, [commit], "Undo\n", DATE);
  const own = await commitsBetween(repo, from, commit);
  let revert: LaterCommit | null = null;
  for (const next of later) {
    const { id, tree } = next;
    const changesNothing = (merged: { tree: string; paths: string[] }): boolean =>
      merged.tree === tree && merged.paths.length === 0;
    const isWhole = async (): Promise<boolean> =>
      changesNothing(await applyChange(repo, `${commit}^{tree}`, `${from}^{tree}`, tree, DATE));
    if (changesNothing(await mergeTrees(repo, id, undo))) revert ??= next;
    else if (revert === null) {
      if ((await saysItReverts(repo, next, own, change.pull)) && !(await isWhole())) revert = next;
    } else {
      const reverting = await commitsBetween(repo, revert.previous, revert.id);
      if ((await saysItReverts(repo, next, reverting)) || (await isWhole())) revert = null;
    }
  }
  return revert?.id ?? null;
}

/** A commit on the way from a change to the tip. `previous` is the one before it on that way. */
interface LaterCommit {
  id: string;
  previous: string;
  tree: string;
}

/** Follows first parents, except where `git pull` has made the base the second parent. Oldest first. */
async function lineBetween(repo: Repository, commit: string, tip: string): Promise<LaterCommit[]> {
  const listing = await repo.line(["log", "--ancestry-path", "--format=%H %T %P", `${commit}..${tip}`]);
  const descendants = new Map(listing.split("\n").map((row) => [row.split(" ")[0], row.split(" ")]));
  const line: LaterCommit[] = [];
  for (let row = descendants.get(tip); row; row = descendants.get(line.at(-1)?.previous)) {
    const [id = "", tree = "", ...parents] = row;
    line.push({
      id,
      tree,
      previous: parents.find((one) => one === commit || descendants.has(one)) ?? commit,
    });
  }
  return line.toReversed();
}

/** The later commits that touch one of the change's files, under any name. */
async function laterCommitsOnSameFiles(
  repo: Repository,
  from: string,
  commit: string,
  tip: string,
): Promise<LaterCommit[]> {
  const line = await lineBetween(repo, commit, tip);
  if (line.length === 0) return [];
  const changed = await repo.git(["diff-tree", "-r", "-z", "--name-only", from, commit]);
  const paths = new Set(nulSeparated(changed.stdout));
  const input = line.map(({ id, previous }) => `${id} ${previous}\n`).join("");
  const options = ["--stdin", "-r", "-z", "--find-renames", "--name-status", "--format=%x00%x00%H"];
  const { stdout } = await repo.git(["diff-tree", ...options], { input });
  const touching = new Set<string | undefined>();
  for (const [, id, files = ""] of stdout.matchAll(/\0\0(\w+)\0\n((?:[^\0]+\0)*)/g)) {
    for (const [, old, renamed, path] of files.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|[A-Z]\0([^\0]+)\0/g)) {
      if (!paths.has(old ?? path ?? "")) continue;
      touching.add(id);
      if (renamed) paths.add(renamed);
    }
  }
  return line.filter(({ id }) => touching.has(id));
}

/** Looks for the line that git or a host's Revert button writes, in `id` and in the commits that it merged. */
async function saysItReverts(
  repo: Repository,
  { id, previous }: LaterCommit,
  commits: string[],
  pull?: number,
): Promise<boolean> {
  const messages = await repo.line(["log", "--format=%B", `${previous}..${id}`]);
  const lines = messages.matchAll(/^(?:This reverts commit ([0-9a-f]{7,})\b|Reverts [\w./-]*#(\d+)\s*$)/gm);
  return Array.from(lines).some(([, prefix, number]) =>
    prefix ? commits.some((commit) => commit.startsWith(prefix)) : Number(number) === pull,
  );
}

async function commitsBetween(repo: Repository, from: string, to: string): Promise<string[]> {
  return (await repo.line(["rev-list", `${from}..${to}`])).split("\n").filter(Boolean);
}
