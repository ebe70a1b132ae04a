import { isDeepStrictEqual } from "node:util";
import { PermanentError } from "../../common/errors.js";
import { assignmentOf } from "../../dispatch/model/dispatch.js";
import { nulSeparated } from "../../git/git.js";
import { checkpointRef, type Mirror } from "../../git/mirror/mirror.js";
import { isOwnCommitter } from "../../git/objects/authored.js";
import type { CommitContent } from "../../platforms/commit-host.js";
import type { StageDeps } from "../deps.js";
import type { TargetHeads } from "../remote/heads.js";
import type { StageContext } from "../stage.js";
import { hostCanSign } from "./rule-conflicts.js";

interface CommitToSign {
  id: string;
  committer: string;
  content: CommitContent;
}

/**
 * The commit to put on the branch. Where the rules require signatures and the host can sign, that is the host's copy of
 * `commit`, with the same tree and message. A retry finds the copy that an earlier try pushed.
 */
export async function commitToLand(
  deps: StageDeps,
  heads: TargetHeads,
  commit: string,
  { dispatch, run, signal, log }: StageContext,
): Promise<string> {
  const { repo, branch } = assignmentOf(dispatch).target;
  const host = deps.platforms.hostOf(repo);
  const { mirror, settings } = await deps.openRepo(repo, signal);
  if (!host || !hostCanSign(host, settings.commits)) return commit;
  const onBase = await host.branchRules(repo, heads.baseBranch, signal);
  const onBranch = await host.branchRules(repo, branch, signal, { isNew: heads.published === null });
  if (![...onBase.rules, ...onBranch.rules].some(({ kind }) => kind === "signatures")) return commit;

  // A rebuilt branch exists only in the mirror, so its commit needs a signature too.
  const tip = heads.rebuilt ? heads.base : (heads.published ?? heads.base);
  const pushed = await readCommits(mirror, [tip, `^${heads.base}`]);
  const unsigned = (await readCommits(mirror, [commit, `^${tip}`, `^${heads.base}`])).filter(
    ({ committer }) => isOwnCommitter(committer),
  );
  // The host needs the trees. The push is forced, since a retry merges the base again.
  if (unsigned.length > 0 && (commit !== dispatch.checkpoint?.commit || dispatch.checkpoint.rejected))
    await mirror.push(`+${commit}`, checkpointRef(dispatch.id, run.id));

  const copies = new Map<string, string>();
  for (const { id, content } of unsigned) {
    const wanted = { ...content, parents: content.parents.map((parent) => copies.get(parent) ?? parent) };
    const found = pushed.find((other) => isDeepStrictEqual(other.content, wanted));
    const copy = found?.id ?? (await host.createSignedCommit?.(repo, wanted, signal));
    if (!copy) {
      log.warn({ commit }, "the code host did not sign the commit, so it is pushed unsigned");
      return commit;
    }
    if (!found) await fetchAndCompare(mirror, copy, wanted);
    copies.set(id, copy);
  }
  return copies.get(commit) ?? commit;
}

async function fetchAndCompare(mirror: Mirror, copy: string, wanted: CommitContent): Promise<void> {
  await mirror.fetchCommit(copy);
  const [made] = await readCommits(mirror, ["-1", copy]);
  if (!isDeepStrictEqual(made?.content, wanted))
    throw new PermanentError(
      `The code host's signed commit ${copy} differs from the work, so it was not pushed.`,
    );
}

/** Parents come before their children. */
async function readCommits(mirror: Mirror, range: string[]): Promise<CommitToSign[]> {
  const format = "--format=%H%n%cn%n%T%n%P%n%B";
  const { stdout } = await mirror.git(["log", "-z", "--topo-order", "--reverse", format, ...range]);
  return nulSeparated(stdout).map((entry) => {
    const [id = "", committer = "", tree = "", parents = "", ...lines] = entry.split("\n");
    const content = { tree, parents: parents.split(" ").filter(Boolean), message: lines.join("\n").trim() };
    return { id, committer, content };
  });
}
